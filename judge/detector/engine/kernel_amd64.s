//go:build goexperiment.simd

#include "textflag.h"

// ROW adds one pair of a row's inputs, times the weights in Y12 and Y13, to the row's sums.
#define ROW(pair, left, right) \
	VPBROADCASTD pair, Y14       \
	VPMADDWD     Y12, Y14, Y15   \
	VPMADDWD     Y13, Y14, Y14   \
	VPADDD       Y15, left, left \
	VPADDD       Y14, right, right

#define STORE(row, left, right) \
	VMOVDQU left, (64*row)(DI) \
	VMOVDQU right, (64*row+32)(DI)

// func multiplyTile(sums *[tileRows][2][8]int32, strip [][2][tileColumns]int8, pairs []int32)
TEXT ·multiplyTile(SB), NOSPLIT, $0-56
	MOVQ sums+0(FP), DI
	MOVQ strip_base+8(FP), SI
	MOVQ strip_len+16(FP), CX
	MOVQ pairs_base+32(FP), AX // rows 0 to 2
	LEAQ (CX*4), DX            // the bytes in a row
	LEAQ (AX)(DX*2), BX
	ADDQ DX, BX                // rows 3 to 5
	VZEROALL

next:
	PREFETCHT0 2048(SI)
	VPMOVSXBW  (SI), Y12
	VPMOVSXBW  16(SI), Y13
	ROW((AX), Y0, Y1)
	ROW((AX)(DX*1), Y2, Y3)
	ROW((AX)(DX*2), Y4, Y5)
	ROW((BX), Y6, Y7)
	ROW((BX)(DX*1), Y8, Y9)
	ROW((BX)(DX*2), Y10, Y11)
	ADDQ       $32, SI
	ADDQ       $4, AX
	ADDQ       $4, BX
	DECQ       CX
	JNZ        next

	STORE(0, Y0, Y1)
	STORE(1, Y2, Y3)
	STORE(2, Y4, Y5)
	STORE(3, Y6, Y7)
	STORE(4, Y8, Y9)
	STORE(5, Y10, Y11)
	VZEROUPPER
	RET
