#include "go_asm.h"
#include "textflag.h"

// The AVX2 loops take 32 registers at a time, which are 24 bytes when packed.

// spread turns each three bytes abc into abbc, so that every 16 bits hold two whole registers.
// The upper half of a vector is loaded four bytes early, so as not to read past the end.
DATA spread<>+0(SB)/8, $0x0504040302010100
DATA spread<>+8(SB)/8, $0x0b0a0a0908070706
DATA spread<>+16(SB)/8, $0x0908080706050504
DATA spread<>+24(SB)/8, $0x0f0e0e0d0c0b0b0a
GLOBL spread<>(SB), RODATA|NOPTR, $32

// squeeze drops every fourth byte of each half, and join closes the gap between the halves.
DATA squeeze<>+0(SB)/8, $0x0908060504020100
DATA squeeze<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL squeeze<>(SB), RODATA|NOPTR, $16
DATA join<>+0(SB)/8, $0x0703060504020100
GLOBL join<>(SB), RODATA|NOPTR, $8

// groups gives each word the six bytes of eight registers.
DATA groups<>+0(SB)/8, $0x0000050403020100
DATA groups<>+8(SB)/8, $0x00000b0a09080706
DATA groups<>+16(SB)/8, $0x000011100f0e0d0c
DATA groups<>+24(SB)/8, $0x0000171615141312
DATA groups<>+32(SB)/8, $0x00001d1c1b1a1918
DATA groups<>+40(SB)/8, $0x0000232221201f1e
DATA groups<>+48(SB)/8, $0x0000292827262524
DATA groups<>+56(SB)/8, $0x00002f2e2d2c2b2a
GLOBL groups<>(SB), RODATA|NOPTR, $64

#define BROADCAST(constant, x, y) \
	MOVL         constant, AX \
	VMOVD        AX, x        \
	VPBROADCASTD x, y

// func mergeAVX2(r *Registers, from *packed)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-16
	MOVQ    r+0(FP), DI
	MOVQ    from+8(FP), SI
	MOVQ    $const_registers, CX
	VMOVDQU spread<>(SB), Y2
	BROADCAST($0x00010010, X3, Y3) // moves both pairs to the top of their 16 bits
	BROADCAST($0x003f003f, X4, Y4)
	BROADCAST($0x3f003f00, X5, Y5)

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	VPSHUFB     Y2, Y0, Y0
	VPMULLW     Y3, Y0, Y0
	VPSRLW      $2, Y0, Y1
	VPSRLW      $4, Y0, Y0
	VPAND       Y4, Y0, Y0
	VPAND       Y5, Y1, Y1
	VPOR        Y1, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	SUBQ        $32, CX
	JA          loop

	VZEROUPPER
	RET

// func packAVX2(r *Registers, to *packed)
TEXT ·packAVX2(SB), NOSPLIT, $0-16
	MOVQ           r+0(FP), SI
	MOVQ           to+8(FP), DI
	MOVQ           $const_registers, CX
	VBROADCASTI128 squeeze<>(SB), Y2
	VPMOVZXBD      join<>(SB), Y3
	BROADCAST($0x40014001, X4, Y4) // joins two registers into 12 bits
	BROADCAST($0x10000001, X5, Y5) // and two of those into 24

loop:
	VMOVDQU      (SI), Y0
	VPMADDUBSW   Y4, Y0, Y0
	VPMADDWD     Y5, Y0, Y0
	VPSHUFB      Y2, Y0, Y0
	VPERMD       Y0, Y3, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVDQU      X0, (DI)
	VMOVQ        X1, 16(DI)
	ADDQ         $32, SI
	ADDQ         $24, DI
	SUBQ         $32, CX
	JA           loop

	VZEROUPPER
	RET

// TALLY adds one to each byte of tally whose register, in Y8, has a rank. A match is -1.
#define TALLY(rank, tally) \
	VPCMPEQB rank, Y8, Y9     \
	VPSUBB   Y9, tally, tally

#define TALLY_ALL(offset) \
	VMOVDQU offset(SI), Y8 \
	TALLY(Y0, Y4)          \
	TALLY(Y1, Y5)          \
	TALLY(Y2, Y6)          \
	TALLY(Y3, Y7)

// func countRanksAVX2(r *Registers, first uint8, counts *rankCounts)
TEXT ·countRanksAVX2(SB), NOSPLIT, $0-24
	MOVQ         r+0(FP), SI
	LEAQ         const_registers(SI), DX
	MOVBLZX      first+8(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	VPCMPEQB     Y9, Y9, Y9
	VPSUBB       Y9, Y0, Y1
	VPSUBB       Y9, Y1, Y2
	VPSUBB       Y9, Y2, Y3
	VPXOR        Y10, Y10, Y10 // stays zero
	VPXOR        Y11, Y11, Y11 // each word has a part of all four counts, in 16 bits each

block:
	LEAQ  4096(SI), CX // so short that no byte of a tally overflows
	VPXOR Y4, Y4, Y4
	VPXOR Y5, Y5, Y5
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7

loop:
	TALLY_ALL(0)
	TALLY_ALL(32)
	ADDQ $64, SI
	CMPQ SI, CX
	JB   loop

	VPSADBW Y10, Y4, Y4
	VPSADBW Y10, Y5, Y5
	VPSADBW Y10, Y6, Y6
	VPSADBW Y10, Y7, Y7
	VPSLLQ  $16, Y5, Y5
	VPSLLQ  $32, Y6, Y6
	VPSLLQ  $48, Y7, Y7
	VPADDW  Y4, Y11, Y11
	VPADDW  Y5, Y11, Y11
	VPADDW  Y6, Y11, Y11
	VPADDW  Y7, Y11, Y11
	CMPQ    SI, DX
	JB      block

	VEXTRACTI128 $1, Y11, X0
	VPADDW       X0, X11, X0
	VPSRLDQ      $8, X0, X1
	VPADDW       X1, X0, X0
	VPMOVZXWQ    X0, Y0
	MOVQ         counts+16(FP), DI
	VMOVDQU      Y0, (DI)
	VZEROUPPER
	RET

// func mergeAVX512(r *Registers, from *packed)
TEXT ·mergeAVX512(SB), NOSPLIT, $0-16
	MOVQ         r+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         $const_registers, CX
	MOVQ         $0xffffffffffff, AX
	KMOVQ        AX, K1               // the 48 bytes of 64 registers
	VMOVDQU64    groups<>(SB), Z2
	MOVQ         $0x2a241e18120c0600, AX
	VPBROADCASTQ AX, Z3               // the bit at which each register of a group begins
	MOVL         $const_registerMask, AX
	VPBROADCASTB AX, Z4

loop:
	VMOVDQU8.Z     (SI), K1, Z0
	VPERMB         Z0, Z2, Z0
	VPMULTISHIFTQB Z0, Z3, Z0
	VPANDQ         Z4, Z0, Z0
	VPMAXUB        (DI), Z0, Z0
	VMOVDQU64      Z0, (DI)
	ADDQ           $48, SI
	ADDQ           $64, DI
	SUBQ           $64, CX
	JA             loop

	VZEROUPPER
	RET
