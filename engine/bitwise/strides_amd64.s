#include "textflag.h"

#define COMBINE_32(OP, at) \
	VMOVDQU at(SI)(AX*1), Y0     \
	OP      at(DX)(AX*1), Y0, Y0 \
	VMOVDQU Y0, at(DI)(AX*1)

#define COMBINE(OP) \
	MOVQ dst+0(FP), DI   \
	MOVQ a+8(FP), SI     \
	MOVQ b+16(FP), DX    \
	MOVQ size+24(FP), CX \
	XORQ AX, AX          \
loop:                    \
	COMBINE_32(OP, 0)    \
	COMBINE_32(OP, 32)   \
	COMBINE_32(OP, 64)   \
	COMBINE_32(OP, 96)   \
	ADDQ $128, AX        \
	CMPQ AX, CX          \
	JB   loop            \
	VZEROUPPER           \
	RET

// func andAVX2(dst, a, b *byte, size int)
TEXT ·andAVX2(SB), NOSPLIT, $0-32
	COMBINE(VPAND)

// func orAVX2(dst, a, b *byte, size int)
TEXT ·orAVX2(SB), NOSPLIT, $0-32
	COMBINE(VPOR)

// func xorAVX2(dst, a, b *byte, size int)
TEXT ·xorAVX2(SB), NOSPLIT, $0-32
	COMBINE(VPXOR)

// The number of ones in each value of four bits, and the mask of those bits.
DATA nibbles<>+0(SB)/8, $0x0302020102010100
DATA nibbles<>+8(SB)/8, $0x0403030203020201
DATA nibbles<>+16(SB)/8, $0x0f0f0f0f0f0f0f0f
GLOBL nibbles<>(SB), RODATA|NOPTR, $24

// COUNT_32 adds the ones of each of 32 bytes to that byte of Y3.
#define COUNT_32(at) \
	VMOVDQU at(SI), Y1 \
	VPSRLW  $4, Y1, Y2 \
	VPAND   Y5, Y1, Y1 \
	VPAND   Y5, Y2, Y2 \
	VPSHUFB Y1, Y4, Y1 \
	VPSHUFB Y2, Y4, Y2 \
	VPADDB  Y1, Y2, Y2 \
	VPADDB  Y2, Y3, Y3

// SUM leaves the sum of the four words of Y0 in AX.
#define SUM \
	VEXTRACTI128 $1, Y0, X1 \
	VPADDQ       X1, X0, X0 \
	VPSRLDQ      $8, X0, X1 \
	VPADDQ       X1, X0, X0 \
	VMOVQ        X0, AX     \
	VZEROUPPER

// func countAVX2(b *byte, size int) int
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ           b+0(FP), SI
	MOVQ           size+8(FP), CX
	VBROADCASTI128 nibbles<>+0(SB), Y4
	VPBROADCASTQ   nibbles<>+16(SB), Y5
	VPXOR          Y0, Y0, Y0
	VPXOR          Y6, Y6, Y6

loop:
	VPXOR   Y3, Y3, Y3
	COUNT_32(0)
	COUNT_32(32)
	COUNT_32(64)
	COUNT_32(96)
	COUNT_32(128)
	COUNT_32(160)
	COUNT_32(192)
	COUNT_32(224)
	VPSADBW Y6, Y3, Y3
	VPADDQ  Y3, Y0, Y0
	ADDQ    $256, SI
	SUBQ    $256, CX
	JA      loop

	SUM
	MOVQ AX, ret+16(FP)
	RET

// func countAVX512(b *byte, size int) int
TEXT ·countAVX512(SB), NOSPLIT, $0-24
	MOVQ  b+0(FP), SI
	MOVQ  size+8(FP), CX
	VPXOR Y0, Y0, Y0

loop:
	VPOPCNTQ (SI), Z1
	VPOPCNTQ 64(SI), Z2
	VPOPCNTQ 128(SI), Z3
	VPOPCNTQ 192(SI), Z4
	VPADDQ   Z1, Z2, Z2
	VPADDQ   Z3, Z4, Z4
	VPADDQ   Z2, Z4, Z4
	VPADDQ   Z4, Z0, Z0
	ADDQ     $256, SI
	SUBQ     $256, CX
	JA       loop

	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	SUM
	MOVQ          AX, ret+16(FP)
	RET
