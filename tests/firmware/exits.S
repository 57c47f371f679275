/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways to leave a function that compilers rarely use, or use only on newer cores. It is never run. */
	.syntax unified
	.arch armv8.1-m.main
	.thumb

	.macro function name
	.global \name
	.type \name, %function
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm

function main
	push {r4, lr}
	bl called_twice
	cbz r0, 1f
	bl called_twice
1:	bl ping
	movw r0, #:lower16:taken_by_movw
	movt r0, #:upper16:taken_by_movw
	bl taken_by_movw
	bl fallen_into
	bl stops
end main

function called_twice
	cmp r0, #0
	it eq
	bxeq lr
	push {lr}
	ldr r0, =0x47704770 /* reads as two returns */
	ldr pc, [sp], #4
	.ltorg
end called_twice

function ping
	push {r4, lr}
	bl pong
	pop {r4, pc}
end ping

function pong
	b.w ping
end pong

function taken_by_movw
	mov pc, lr
end taken_by_movw

function falls_off
	adds r0, #1
end falls_off

function fallen_into
	bxns lr
end fallen_into

function stops
	b.n stops
end stops

function authenticated
	.inst.w 0xe89f800f /* clrm {r0-r3, apsr} */
	.inst.w 0xfb5ecf1d /* bxaut ip, lr, sp */
end authenticated

function low_overhead_loop
1:	subs r0, #1
	le lr, 1b
	pop {r4, pc}
end low_overhead_loop

function computed_jump
	mov pc, r0
end computed_jump

function local_subroutine
	push {r4, lr}
	bl 1f
	pop {r4, pc}
1:	bx lr
end local_subroutine

function many_returns
	.rept 33
	it eq
	bxeq lr
	.endr
	bx lr
end many_returns

function switches_stack
	msr psp, r0
	bx lr
end switches_stack
