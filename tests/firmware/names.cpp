/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names that are hard to find or to print. Every function here is called all the time. */
#include "board.h"

#define KEEP __attribute__((noipa, used))

extern "C" {
volatile uint32_t sink;
void uart_start(void);
void spi_start(void);
void clones_run(void);
}

struct Motor {
	KEEP void step(int turns)
	{
		sink = sink + turns;
	}
	KEEP void step(float turns)
	{
		sink = sink + (turns > 1.0f);
	}
	KEEP void stop() const
	{
		sink = 0;
	}
	KEEP Motor &operator<<(int value)
	{
		sink = sink << value;
		return *this;
	}
};

namespace dsp
{
template <typename T> KEEP T scale(T value)
{
	return value * 3;
}
template <int N> KEEP void filter()
{
	sink = N;
}
} // namespace dsp

namespace
{
KEEP void hidden()
{
	sink = 9;
}
} // namespace

#define NAMED(function, symbol, value)                                                                       \
	void function() __asm__(symbol);                                                                     \
	KEEP void function()                                                                                 \
	{                                                                                                    \
		sink = value;                                                                                \
	}

NAMED(rust_legacy, "_ZN5motor7control6update17h0123456789abcdefE", 10)
NAMED(rust_first, "_ZN5motor4ring4push17h1a2b3c4d5e6f7081E", 11)
NAMED(rust_second, "_ZN5motor4ring4push17h8f7e6d5c4b3a2910E", 12)
NAMED(rust_trait, "_ZN52_$LT$motor..Pwm$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0f1e2d3c4b5a6978E", 13)
NAMED(rust_v0, "_RNvNtCs1234_5motor6sensor4read", 14)

/* Assembly without a size, without a type, and under names that mean something to other programs. */
#define ODD(name) ".global " name "\n.thumb_func\n" name ":\n\tadds r0, #1\n\tadds r0, #2\n\tbx lr\n"
__asm__(".pushsection .text.odd, \"ax\", %progbits\n.syntax unified\n.balign 2\n" ODD(
	"no_size") ".global no_type\nno_type:\n\tadds r0, #3\n\tbx lr\n" ODD("\"</script>\"") ODD("\"=1+1\"")
		ODD("\"a,b\"") ".global odd_names_run\n.thumb_func\nodd_names_run:\n\tpush {r4, lr}\n"
			       "\tbl no_size\n\tbl \"</script>\"\n\tbl \"=1+1\"\n\tbl \"a,b\"\n\tpop {r4, "
			       "pc}\n.popsection\n");
extern "C" void odd_names_run(void);

int main()
{
	Motor motor;

	for (;;) {
		motor.step(1);
		motor.step(2.0f);
		motor.stop();
		motor << 1;
		sink = dsp::scale<int>(1) + dsp::scale<short>(2);
		dsp::filter<4>();
		hidden();
		rust_legacy();
		rust_first();
		rust_second();
		rust_trait();
		rust_v0();
		odd_names_run();
		uart_start();
		spi_start();
		clones_run();
	}
}
