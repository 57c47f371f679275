/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The peripherals of an RP2040, and as much of a boot ROM as the Pico SDK needs to start. */
#include "base/bytes.h"
#include "sim/board.h"
#include "sim/chip/vendor.h"

#define CLOCKS 0x40008000U
#define RESETS 0x4000c000U
#define ALL_BLOCKS 0x01ffffffU
#define LOCKED (1U << 31)

#define TIMER 0x40054000U
#define TIMER_LATCHED_HIGH (TIMER + 0x08)
#define TIMER_LOW (TIMER + 0x0c)
#define TIMER_ALARM0 (TIMER + 0x10)
#define TIMER_ARMED (TIMER + 0x20)
#define TIMER_RAW_HIGH (TIMER + 0x24)
#define TIMER_RAW_LOW (TIMER + 0x28)
#define TIMER_RAISED (TIMER + 0x34)
#define TIMER_ENABLED (TIMER + 0x38)
#define TIMER_FORCED (TIMER + 0x3c)
#define TIMER_STATUS (TIMER + 0x40)
#define TIMER_HZ 1000000U
#define ALARMS 4U

#define SIO 0xd0000000U
#define DIV_DIVIDEND (SIO + 0x60)
#define DIV_DIVISOR (SIO + 0x64)
#define DIV_SIGNED 8U
#define DIV_QUOTIENT (SIO + 0x70)
#define DIV_REMAINDER (SIO + 0x74)
#define DIV_CSR (SIO + 0x78)
#define DIV_READY 1U
#define DIV_DIRTY 2U
#define SPINLOCK0 (SIO + 0x100)

/* No chip has a register here. The boot ROM reads it in place of a function that it lacks. */
#define MISSING_FUNCTION 0x5f000000U

/* clang-format off */
static const struct sim_rule rules[] = {
	SIM_RESET(RESETS, ALL_BLOCKS),
	{ SIM_RULE_INVERTS, RESETS + 8, ALL_BLOCKS, RESETS, ALL_BLOCKS },
	{ SIM_RULE_SELECTS, CLOCKS + 0x38, UINT32_MAX, CLOCKS + 0x30, 3 }, /* clk_ref */
	{ SIM_RULE_SELECTS, CLOCKS + 0x44, UINT32_MAX, CLOCKS + 0x3c, 1 }, /* clk_sys */
	SIM_RESET(CLOCKS + 0x34, 0x100), SIM_RESET(CLOCKS + 0x40, 0x100), /* their dividers */
	SIM_FIXED(0x40024004, UINT32_MAX, LOCKED | 0x1000), /* XOSC */
	SIM_FIXED(0x40060018, UINT32_MAX, LOCKED | 0x1000), /* ROSC */
	SIM_FIXED(0x40028000, LOCKED, LOCKED),              /* PLL_SYS */
	SIM_FIXED(0x4002c000, LOCKED, LOCKED),              /* PLL_USB */
	SIM_FIXED(0x40064000, 0x1000, 0x1000),              /* the voltage regulator is in range */
	SIM_FIXED(0x4004c000, 0x100, 0x100),                /* the ADC is ready */
	SIM_FIXED(SIO + 0x50, UINT32_MAX, 2),               /* the FIFO to the other core has room */
	SIM_RESET(DIV_CSR, DIV_READY),
};

static const struct sim_uart_layout pl011 = {
	.data = 0, .status = 0x18, .control = 0x30, .divider = 0x24, .divider_scale = 16 * 256,
	.sends = 0x101, .idle = 0x90, .busy = 0x38,
};
static const struct sim_uart_unit uarts[] = { { &pl011, 0x40034000, 20 }, { &pl011, 0x40038000, 21 } };

/* Our own code, in Thumb. */
enum {
	CODE = 0x100, LOOKUP = CODE, COPY = CODE + 0x12, FILL = CODE + 0x38, CLZ = CODE + 0x3e, CTZ = CODE + 0x4e,
	POPCOUNT = CODE + 0x54, REVERSE = CODE + 0x66, MISSING = CODE + 0x74,
	FUNCTIONS = 0x200, DATA = 0x280, FLOATS = 0x300, FLOAT_ENTRIES = 32
};

static const uint16_t code[] = {
	/* LOOKUP: go through the pairs at r0 up to the code in r1, or to 0; return the pair's second half. */
	0x8802, 0x2a00, 0xd003, 0x428a, 0xd001, 0x3004, 0xe7f8, 0x8840, 0x4770,
	/* COPY: by words if r0, r1 and r2 are all aligned, else by bytes. */
	0x4684, 0x0003, 0x430b, 0x4313, 0x079b, 0xd108, 0xe001, 0xc908, 0xc008, 0x3a04, 0xd2fb, 0x4660, 0x4770,
	0x5c8b, 0x5483, 0x3a01, 0xd2fb, 0x4770,
	/* FILL, which starts at the second: by bytes. */
	0x5481, 0x3a01, 0xd2fc, 0x4770,
	/* CLZ: shift right until nothing is left. */
	0x0001, 0x2021, 0x3801, 0x000a, 0x0849, 0x2a00, 0xd1fa, 0x4770,
	/* CTZ: the population of (r0 - 1) & ~r0. POPCOUNT: clear the lowest bit until none is left. */
	0x1e41, 0x4381, 0x0008, 0x0001, 0x2000, 0xe002, 0x1e4a, 0x3001, 0x4011, 0x2900, 0xd1fa, 0x4770,
	/* REVERSE: 32 shifts through the carry. */
	0x0001, 0x2220, 0x0849, 0x4140, 0x3a01, 0xd1fb, 0x4770,
	/* MISSING: read MISSING_FUNCTION, and fault. */
	0x205f, 0x0600, 0x6800, 0xde00,
};

#define NAME(first, second) ((first) | (second) << 8)
static const uint16_t functions[] = {
	NAME('M', 'C'), COPY + 1, NAME('C', '4'), COPY + 1, NAME('M', 'S'), FILL + 1, NAME('S', '4'), FILL + 1,
	NAME('L', '3'), CLZ + 1, NAME('T', '3'), CTZ + 1, NAME('P', '3'), POPCOUNT + 1, NAME('R', '3'), REVERSE + 1,
	0, MISSING + 1,
};
static const uint16_t data[] = { NAME('S', 'F'), FLOATS, NAME('S', 'D'), FLOATS, 0, 0 };
/* clang-format on */

static void put_halfwords(uint8_t *to, const uint16_t *halfwords, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cyc_put_le16(to + 2 * i, halfwords[i]);
}

/* It leaves out the magic number, so that no debugger tries to program flash with it. */
static void write_rom(uint8_t *rom)
{
	static const uint16_t header[] = { 3 << 8, FUNCTIONS, DATA, LOOKUP + 1 }; /* from the version on */

	put_halfwords(rom + 0x12, header, CYC_COUNT(header));
	put_halfwords(rom + CODE, code, CYC_COUNT(code));
	put_halfwords(rom + FUNCTIONS, functions, CYC_COUNT(functions));
	put_halfwords(rom + DATA, data, CYC_COUNT(data));
	rom[FLOATS - 2] = FLOAT_ENTRIES;
	for (size_t i = 0; i < FLOAT_ENTRIES; i++)
		cyc_put_le32(rom + FLOATS + 4 * i, MISSING + 1);
}

static uint32_t timer_status(const struct sim_held *held)
{
	return (sim_held(held, TIMER_RAISED) | sim_held(held, TIMER_FORCED)) & sim_held(held, TIMER_ENABLED);
}

static uint64_t sync_timer(struct sim_board *board, uint64_t ticks)
{
	struct sim_held *held = &board->peripherals.held;
	struct sim_clocked_counter *counter = board->peripherals.counters;
	const uint32_t before = (uint32_t)counter->value;
	const uint64_t steps =
		board->debug.halted ? 0 : sim_counter_steps(counter, ticks, TIMER_HZ, board->config.clock_hz);
	uint64_t next = SIM_NEVER;

	counter->value += steps;
	for (uint32_t i = 0; i < ALARMS && counter->is_used; i++) {
		const uint64_t distance = (uint64_t)(sim_held(held, TIMER_ALARM0 + 4 * i) - before - 1) + 1;
		const bool is_armed = sim_held(held, TIMER_ARMED) >> i & 1;

		if (is_armed && distance <= steps) {
			sim_hold(held, TIMER_ARMED, sim_held(held, TIMER_ARMED) & ~(1U << i));
			sim_hold(held, TIMER_RAISED, sim_held(held, TIMER_RAISED) | 1U << i);
		} else if (is_armed && !board->debug.halted) {
			const uint64_t left = sim_counter_ticks(counter, distance - steps, TIMER_HZ,
								board->config.clock_hz);

			next = CYC_MIN(next, board->cpu.now + left);
		}
		sim_nvic_set_line(board, i, timer_status(held) >> i & 1, board->cpu.now);
	}
	return next;
}

static bool read_timer(struct sim_board *board, uint32_t address, uint32_t *value)
{
	struct sim_held *held = &board->peripherals.held;

	sim_board_update(board);

	const uint64_t time = board->peripherals.counters[0].value;

	if (address == TIMER_LOW)
		sim_hold(held, TIMER_LATCHED_HIGH, (uint32_t)(time >> 32));
	if (address == TIMER_LOW || address == TIMER_RAW_LOW)
		*value = (uint32_t)time;
	else if (address == TIMER_RAW_HIGH)
		*value = (uint32_t)(time >> 32);
	else
		*value = address == TIMER_STATUS ? timer_status(held) : sim_held(held, address);
	return true;
}

static bool read_register(struct sim_board *board, uint32_t address, uint32_t *value)
{
	if (address - TIMER <= TIMER_STATUS - TIMER)
		return read_timer(board, address, value);
	if (address == DIV_QUOTIENT)
		sim_hold(&board->peripherals.held, DIV_CSR, DIV_READY);
	if (address == MISSING_FUNCTION && board->spin.by_core)
		sim_spin_say(board, (sim_cpu_get(&board->cpu, SIM_LR) & ~1U) - 2,
			     "calls a function that the simulated boot ROM lacks, and faults. For floating "
			     "point, build "
			     "with pico_set_float_implementation(TARGET compiler) and the same for double");
	/* The other core sleeps, so every spinlock is free. */
	*value = address - SPINLOCK0 < 4 * 32 ? 1U << (address - SPINLOCK0) / 4
					      : sim_held(&board->peripherals.held, address);
	return address - SPINLOCK0 < 4 * 32 || address - DIV_DIVIDEND <= DIV_CSR - DIV_DIVIDEND;
}

/* Each operand has an address for unsigned division, and one for signed. */
static void divide(struct sim_held *held, uint32_t address)
{
	const bool is_signed = address & DIV_SIGNED;

	sim_hold(held, address ^ DIV_SIGNED, sim_held(held, address));

	const uint32_t top = sim_held(held, DIV_DIVIDEND), bottom = sim_held(held, DIV_DIVISOR);
	const int64_t dividend = is_signed ? (int64_t)(int32_t)top : (int64_t)top;
	const int64_t divisor = is_signed ? (int64_t)(int32_t)bottom : (int64_t)bottom;
	const int64_t by_zero = dividend < 0 ? 1 : -1;

	sim_hold(held, DIV_QUOTIENT, (uint32_t)(divisor ? dividend / divisor : by_zero));
	sim_hold(held, DIV_REMAINDER, (uint32_t)(divisor ? dividend % divisor : dividend));
}

static void take_write(struct sim_board *board, uint32_t address, uint32_t before)
{
	struct sim_held *held = &board->peripherals.held;

	board->peripherals.counters[0].is_used |= address - TIMER <= TIMER_STATUS - TIMER;
	if (address == TIMER_ARMED || address == TIMER_RAISED)
		sim_hold(held, address, before & ~sim_held(held, address));
	else if (address - TIMER_ALARM0 < 4 * ALARMS)
		sim_hold(held, TIMER_ARMED, sim_held(held, TIMER_ARMED) | 1U << (address - TIMER_ALARM0) / 4);
	else if (address - DIV_DIVIDEND < DIV_QUOTIENT - DIV_DIVIDEND)
		divide(held, address);
	if (address - DIV_DIVIDEND < DIV_CSR - DIV_DIVIDEND)
		sim_hold(held, DIV_CSR, DIV_READY | DIV_DIRTY);
}

const struct sim_vendor sim_rp2040 = {
	SIM_TIMERS(sim_portable_timers),
	SIM_RULES(rules),
	SIM_UARTS(uarts),
	.has_atomic_aliases = true,
	.window = SIO,
	.write_rom = write_rom,
	.sync = sync_timer,
	.read = read_register,
	.written = take_write,
};
