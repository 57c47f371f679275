/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols as other compilers and vendors' start-up files leave them. It is never run. */
	.syntax unified
	.thumb
	.text

	.macro typed name
	.type "\name", %function
"\name":
	.endm

	.macro alias name, of
	.weak \name
	.thumb_set \name, \of
	.endm

	.global main
	typed main
	bx lr
	.size main, . - main

/* IAR types its labels as functions, also at the start of a static function. */
	typed crc
	typed ??crc_0
	nop
	typed ??crc_1
	nop
	typed inner_loop
	bx lr
	.size crc, . - crc
	.balign 4
	typed ??DataTable1
	.word 0

/* ST: the handler has a size and no type, and a second label. */
	.global Trap
Trap:
Infinite_Loop:
	b .
	.size Trap, . - Trap
	alias A_IRQHandler, Trap
	alias B_IRQHandler, Trap

/* Arm and Nordic: the handler is as weak as its aliases. */
	.weak Dummy_Handler
	typed Dummy_Handler
	b .
	.size Dummy_Handler, . - Dummy_Handler
	alias C_IRQHandler, Dummy_Handler

/* A linker's symbol is no name for the weak function that happens to lie there. */
	.global _stext
_stext:
	.weak lone
	typed lone
	bx lr
	.size lone, . - lone
