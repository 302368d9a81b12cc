#include "textflag.h"

// Sixteen bytes of this, from offset n, shift a register up by 16-n bytes, or down by n-16.
DATA shifts<>+0(SB)/8, $0x8080808080808080
DATA shifts<>+8(SB)/8, $0x8080808080808080
DATA shifts<>+16(SB)/8, $0x0706050403020100
DATA shifts<>+24(SB)/8, $0x0f0e0d0c0b0a0908
DATA shifts<>+32(SB)/8, $0x8080808080808080
DATA shifts<>+40(SB)/8, $0x8080808080808080
GLOBL shifts<>(SB), RODATA|NOPTR, $48

// func crcFolded(crc uint64, p []byte, constants *[4]uint64) uint64
TEXT ·crcFolded(SB), NOSPLIT, $0-48
	MOVQ  crc+0(FP), X1
	MOVQ  p_base+8(FP), SI
	MOVQ  p_len+16(FP), CX
	MOVQ  constants+32(FP), AX
	MOVOU (AX), X4
	MOVOU 16(AX), X5

	// The len%16 odd bytes go first, behind zeros, which add nothing to a CRC.
	// X1 keeps the part of crc that belongs to the block after them.
	LEAQ   (SI)(CX*1), DI
	ANDQ   $15, CX
	LEAQ   shifts<>(SB), DX
	MOVOU  (DX)(CX*1), X2
	MOVOU  16(DX)(CX*1), X3
	MOVOU  (SI), X0
	PXOR   X1, X0
	PSHUFB X2, X0
	PSHUFB X3, X1
	ADDQ   CX, SI

block:
	MOVOU     (SI), X3
	PXOR      X1, X3
	PXOR      X1, X1
	MOVOA     X0, X2
	PCLMULQDQ $0x00, X4, X0
	PCLMULQDQ $0x11, X4, X2
	PXOR      X3, X0
	PXOR      X2, X0
	ADDQ      $16, SI
	CMPQ      SI, DI
	JB        block

	// Multiply by x^64, and take the remainder.
	MOVOA     X0, X2
	PCLMULQDQ $0x10, X4, X0
	PSRLDQ    $8, X2
	PXOR      X2, X0
	MOVOA     X0, X2
	PCLMULQDQ $0x00, X5, X2
	MOVOA     X2, X3
	PCLMULQDQ $0x10, X5, X2
	PSLLDQ    $8, X3
	PXOR      X3, X0
	PXOR      X2, X0
	PEXTRQ    $1, X0, AX
	MOVQ      AX, ret+40(FP)
	RET
