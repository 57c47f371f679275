/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of variables.elf: a second static of one name, a struct that the other file only declares, and C++. */
#include <stdint.h>

struct hidden {
	uint32_t first, secret;
} hidden_object = { 1, 77 };

static volatile uint16_t level = 8;

namespace drive
{
struct Base {
	int32_t inherited = -5;
};

struct Wrapper {
	volatile uint32_t wrapped;
};

struct Axis : Base {
	static volatile int32_t count;
	Wrapper position = { 99 };
	volatile uint16_t &alias = level;
};

volatile int32_t Axis::count = 2;
Axis axis;
} // namespace drive

drive::Axis *volatile some_axis;

extern "C" void other_file_run()
{
	some_axis = &drive::axis;
	level = (uint16_t)(level + (drive::Axis::count < 0));
}
