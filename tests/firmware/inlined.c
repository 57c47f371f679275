/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inlined functions. Labels around a call give the simulator the same stretch of code. */
#include "field.h"

#define INLINE static inline __attribute__((always_inline))
#define LABEL(name) __asm__ volatile(".global " name "\n" name ":" ::: "memory")

static volatile uint32_t output, stopped, turn;

KEEP void work(uint32_t turns)
{
	burn(turns);
}

/* Its early return lies apart from the rest. */
INLINE void drive(uint32_t level)
{
	if (__builtin_expect(stopped != 0, 0)) {
		output = 0;
		return;
	}
	work(level);
	output = level;
}

KEEP void left(uint32_t level)
{
	work(1);
	LABEL("left_from");
	drive(level);
	LABEL("left_to");
	work(2);
	sink = 1;
}

KEEP void right(uint32_t level)
{
	for (uint32_t i = 0; i < level / 20; i++) {
		drive(level);
		work(500);
	}
}

INLINE void hand_over(uint32_t turns)
{
	output = turns;
	work(turns + 1);
}

KEEP void ends_in_copy(uint32_t turns)
{
	hand_over(turns);
}

INLINE void pulse(uint32_t turns)
{
	work(turns);
	output = turns;
}

#define PULSE(turns) (pulse(turns), work(0))

KEEP void many(void)
{
	PULSE(1), PULSE(2), PULSE(3), PULSE(4), PULSE(5), PULSE(6), PULSE(7), PULSE(8), PULSE(9), PULSE(10);
}

INLINE void tick(void)
{
	output = sink;
}

KEEP void unrolled(void)
{
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		tick();
}

__attribute__((used)) INLINE void both(uint32_t turns)
{
	work(turns);
	output = turns;
}

static void (*volatile pointer)(uint32_t) = both;

KEEP void calls_both(void)
{
	both(100);
	pointer(3);
	sink = 1;
}

/* As GCC clones a function for callers that pass a constant. cloned() has no original left. */
KEEP void short_clone(void) __asm__("cloned.constprop.0");
KEEP void long_clone(void) __asm__("cloned.constprop.1");
KEEP void slow_clone(void) __asm__("original.constprop.0");

void short_clone(void)
{
	burn(2);
}

void long_clone(void)
{
	burn(200);
}

void slow_clone(void)
{
	burn(300);
}

KEEP void original(void)
{
	work(3);
	sink = 0;
}

KEEP void visit(uint32_t depth);

INLINE void descend(uint32_t depth)
{
	work(depth);
	if (depth > 1)
		visit(depth - 1);
	output = depth;
}

KEEP void visit(uint32_t depth)
{
	work(1);
	LABEL("visit_from");
	descend(depth);
	LABEL("visit_to");
	work(2);
	sink = 1;
}

/* For Armv6-M the compiler makes each switch with a table. */
INLINE int act(uint32_t kind)
{
	switch (kind) {
	case 0:
		work(1);
		return 4;
	case 1:
		work(2);
		sink = 2;
		return 0;
	case 2:
		sink ^= 1;
		return 0;
	case 3:
		work(5);
		return (int)sink;
	case 4:
		sink += 4;
		return 0;
	case 5:
		work(9);
		return 7;
	default:
		return 3;
	}
}

KEEP void switch_inside(uint32_t kind)
{
	work(act(kind) ? 100 : 200);
	sink = 0;
}

INLINE void respond(void)
{
	work(50);
	output = 0;
}

KEEP void switch_outside(uint32_t kind)
{
	switch (kind) {
	case 0:
		work(1);
		break;
	case 1:
		LABEL("respond_from");
		respond();
		LABEL("respond_to");
		break;
	case 2:
		sink = 9;
		break;
	case 3:
		sink ^= 1;
		break;
	case 4:
		sink += 4;
		break;
	case 5:
		sink *= 3;
		break;
	}
	work(500);
	sink = 0;
}

int main(void)
{
	for (;; turn++) {
		stopped = turn % 4 == 3;
		left(10);
		right(40);
		ends_in_copy(turn % 2 ? 5 : 50);
		many();
		unrolled();
		calls_both();
		short_clone();
		long_clone();
		slow_clone();
		original();
		visit(3);
		switch_inside(turn % 8);
		switch_outside(turn % 8);
	}
}
