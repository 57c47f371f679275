/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C++ for `cyccnt tree`: virtual calls, templates, a lambda and a destructor. */
#include <stdint.h>

#define CALLED __attribute__((noinline, used))

static volatile uint32_t sink, count = 3;

namespace dsp
{
struct Stage {
	virtual uint32_t run(uint32_t value) = 0;
};

template <uint32_t Taps> struct Filter : Stage {
	CALLED uint32_t run(uint32_t value) override
	{
		for (uint32_t i = 0; i < Taps; i++)
			value += tap(i);
		return value;
	}

	uint32_t tap(uint32_t index)
	{
		return sink + index;
	}
};

struct Guard {
	~Guard()
	{
		sink = 0;
	}
};

template <typename Work> void repeat(Work work)
{
	for (uint32_t i = 0; i < count; i++)
		work(i);
}
} // namespace dsp

static dsp::Stage *volatile stages[2];

extern "C" CALLED void decode(uint32_t turn)
{
	dsp::Guard guard;

	dsp::repeat([turn](uint32_t i) { sink = stages[turn % 4 == 3 && i == 1]->run(i); });
}

extern "C" void __cxa_pure_virtual(void)
{
}

int main()
{
	dsp::Filter<2> brief;
	dsp::Filter<9> thorough;

	stages[0] = &brief;
	stages[1] = &thorough;
	for (volatile uint32_t turn = 0;; turn = turn + 1)
		decode(turn);
}
