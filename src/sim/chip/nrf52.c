/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The peripherals of an nRF52. Each has a page with tasks, events and interrupt enables at the same offsets,
 * and the page's number is its IRQ. */
#include "sim/board.h"
#include "sim/chip/vendor.h"

#define PAGE(address) ((address) & ~0xfffU)
#define PAGES 48U
#define EVENTS 0x100U
#define EVENTS_END 0x180U
#define SHORTS 0x200U
#define INTEN 0x300U
#define INTENCLR 0x308U

#define CLOCK 0x40000000U
#define HFCLKRUN (CLOCK + 0x408)
#define HFCLKSTAT (CLOCK + 0x40c)
#define LFCLKRUN (CLOCK + 0x414)
#define LFCLKSTAT (CLOCK + 0x418)
#define LFCLKSRC (CLOCK + 0x518)
#define UART0 0x40002000U
#define UART1 0x40028000U
#define UART_STARTTX 0x008U
#define UART_TXDRDY 0x11cU
#define UART_ENABLE 0x500U
#define UART_TXD 0x51cU
#define UART_TXD_PTR 0x544U
#define UART_TXD_MAXCNT 0x548U
#define UART_TXD_AMOUNT 0x54cU
#define UART_ENDTX 0x120U
#define UART_WITH_DMA 8U

#define PPI_CHEN 0x4001f500U
#define PPI_CHANNEL0 0x4001f510U
#define PPI_CHANNELS 20U

#define START 0x000U
#define STOP 0x004U
#define RTC_CLEAR 0x008U
#define TIMER_COUNT 0x008U
#define TIMER_CLEAR 0x00cU
#define TIMER_CAPTURE0 0x040U
#define RTC_TICK 0x100U
#define RTC_OVERFLOW 0x104U
#define COMPARE0 0x140U
#define RTC_COUNTER 0x504U
#define TIMER_MODE 0x504U
#define RTC_PRESCALER 0x508U
#define TIMER_BITMODE 0x508U
#define TIMER_PRESCALER 0x510U
#define CC0 0x540U
#define MAX_EVENTS_AT_ONCE 16

/* clang-format off */
static const struct sim_rule rules[] = {
	SIM_FIXED(0x4001e400, 1, 1),                      /* the flash controller is ready */
	SIM_RESET(0x40008510, 4), SIM_RESET(0x40009510, 4), SIM_RESET(0x4000a510, 4), /* the timers' prescalers */
	SIM_RESET(0x4001a510, 4), SIM_RESET(0x4001b510, 4),
	SIM_RESET(0xf0000fe0, 6), SIM_RESET(0xf0000fe8, 0x50), /* part and revision, for the errata */
};

/* Tasks that are over at once. Each raises an event, or sets a status, or both. */
static const struct task {
	uint32_t address, event, status, value;
} tasks[] = {
	{ CLOCK + 0x000, CLOCK + 0x100, HFCLKSTAT, 0x10001 }, /* the crystal starts */
	{ CLOCK + 0x000, 0, HFCLKRUN, 1 },
	{ CLOCK + 0x004, 0, HFCLKSTAT, 0 },
	{ CLOCK + 0x008, CLOCK + 0x104, LFCLKSTAT, 0x10000 }, /* the slow clock starts */
	{ CLOCK + 0x008, 0, LFCLKRUN, 1 },
	{ CLOCK + 0x00c, 0, LFCLKSTAT, 0 },
	{ CLOCK + 0x010, CLOCK + 0x10c, 0, 0 }, /* it is calibrated */
	{ 0x4000c000, 0x4000c100, 0x4000c508, 100 }, /* 25 degrees */
#define UART_TASKS(base) { (base) + 0x000, (base) + 0x14c, 0, 0 }, { (base) + 0x004, (base) + 0x144, 0, 0 }, \
	{ (base) + 0x008, (base) + 0x150, 0, 0 }, { (base) + 0x00c, (base) + 0x158, 0, 0 }
	UART_TASKS(UART0), UART_TASKS(UART1),
};

static const struct unit {
	uint32_t address, channels;
	bool is_rtc;
} units[SIM_MAX_COUNTERS] = {
	{ 0x40008000, 4, false }, { 0x40009000, 4, false }, { 0x4000a000, 4, false }, { 0x4001a000, 6, false },
	{ 0x4001b000, 6, false }, { 0x4000b000, 3, true }, { 0x40011000, 4, true }, { 0x40024000, 4, true },
};
/* clang-format on */

/* Events that have yet to reach the tasks which PPI connects them to. */
struct events {
	uint32_t addresses[MAX_EVENTS_AT_ONCE];
	size_t count;
};

static void set_line(struct sim_board *board, uint32_t page)
{
	const struct sim_held *held = &board->peripherals.held;
	bool is_high = false;

	for (uint32_t enabled = sim_held(held, page + INTEN); enabled; enabled &= enabled - 1)
		is_high |= sim_held(held, page + EVENTS + 4 * (uint32_t)__builtin_ctz(enabled)) & 1;
	sim_nvic_set_line(board, (page - SIM_PERIPHERALS) >> 12, is_high, board->cpu.now);
}

static void raise_event(struct sim_board *board, uint32_t address, struct events *events)
{
	sim_hold(&board->peripherals.held, address, 1);
	set_line(board, PAGE(address));
	if (events->count < MAX_EVENTS_AT_ONCE)
		events->addresses[events->count++] = address;
}

static uint64_t period_of(const struct sim_held *held, const struct unit *unit)
{
	static const uint8_t bits[] = { 16, 8, 24, 32 };

	return UINT64_C(1) << (unit->is_rtc ? 24 : bits[sim_held(held, unit->address + TIMER_BITMODE) & 3]);
}

/* 0 for a timer that counts tasks. */
static double rate_of(const struct sim_held *held, const struct unit *unit)
{
	if (unit->is_rtc)
		return 32768.0 / ((sim_held(held, unit->address + RTC_PRESCALER) & 0xfff) + 1);
	return sim_held(held, unit->address + TIMER_MODE)
		       ? 0
		       : 16e6 / (1U << (sim_held(held, unit->address + TIMER_PRESCALER) & 0xf));
}

static uint64_t steps_to_event(const struct sim_held *held, const struct unit *unit, uint64_t value)
{
	const uint64_t period = period_of(held, unit);
	uint64_t steps =
		unit->is_rtc && sim_held(held, unit->address + INTEN) & 1 ? 1 : period - value % period;

	for (uint32_t i = 0; i < unit->channels; i++) {
		const uint64_t distance =
			(sim_held(held, unit->address + CC0 + 4 * i) - value - 1) % period + 1;

		steps = CYC_MIN(steps, distance);
	}
	return steps;
}

/* The steps end at the next event, or before it. */
static void step(struct sim_board *board, size_t index, uint64_t steps, struct events *events)
{
	const struct sim_held *held = &board->peripherals.held;
	const struct unit *unit = &units[index];
	struct sim_clocked_counter *counter = &board->peripherals.counters[index];
	const uint64_t period = period_of(held, unit), value = (counter->value + steps) % period;
	const uint32_t shorts = unit->is_rtc ? 0 : sim_held(held, unit->address + SHORTS);

	counter->value = value;
	if (unit->is_rtc && sim_held(held, unit->address + INTEN) & 1)
		raise_event(board, unit->address + RTC_TICK, events);
	if (unit->is_rtc && !value)
		raise_event(board, unit->address + RTC_OVERFLOW, events);
	for (uint32_t i = 0; i < unit->channels; i++) {
		if (sim_held(held, unit->address + CC0 + 4 * i) % period != value)
			continue;
		raise_event(board, unit->address + COMPARE0 + 4 * i, events);
		if (shorts >> i & 1)
			counter->value = 0;
		counter->is_used &= !(shorts >> (8 + i) & 1);
	}
}

static void run_counter_task(struct sim_board *board, size_t index, uint32_t task, struct events *events)
{
	struct sim_held *held = &board->peripherals.held;
	const struct unit *unit = &units[index];
	struct sim_clocked_counter *counter = &board->peripherals.counters[index];

	if (task == START || task == STOP)
		counter->is_used = task == START;
	else if (task == (unit->is_rtc ? RTC_CLEAR : TIMER_CLEAR))
		counter->value = 0;
	else if (task == TIMER_COUNT && counter->is_used && rate_of(held, unit) == 0)
		step(board, index, 1, events);
	else if (!unit->is_rtc && task - TIMER_CAPTURE0 < 4 * unit->channels)
		sim_hold(held, unit->address + CC0 + task - TIMER_CAPTURE0, (uint32_t)counter->value);
}

static void send_buffer(struct sim_board *board, uint32_t uart, struct events *events)
{
	struct sim_held *held = &board->peripherals.held;
	const uint32_t size = sim_held(held, uart + UART_TXD_MAXCNT) & UINT16_MAX;
	const uint8_t *bytes = sim_memory_at(&board->memory, sim_held(held, uart + UART_TXD_PTR), size);

	for (uint32_t i = 0; bytes && i < size; i++)
		sim_uarts_print(board, bytes[i]);
	sim_hold(held, uart + UART_TXD_AMOUNT, size);
	raise_event(board, uart + UART_TXDRDY, events);
	raise_event(board, uart + UART_ENDTX, events);
}

static void run_task(struct sim_board *board, uint32_t address, struct events *events)
{
	struct sim_held *held = &board->peripherals.held;

	for (const struct task *task = tasks; task < tasks + CYC_COUNT(tasks); task++) {
		if (task->address == address && task->status)
			sim_hold(held, task->status, task->value);
		if (task->address == address && task->event)
			raise_event(board, task->event, events);
	}
	for (size_t i = 0; i < CYC_COUNT(units); i++) {
		if (units[i].address == PAGE(address))
			run_counter_task(board, i, address - PAGE(address), events);
	}
	if ((address == UART0 + UART_STARTTX || address == UART1 + UART_STARTTX) &&
	    sim_held(held, PAGE(address) + UART_ENABLE) == UART_WITH_DMA)
		send_buffer(board, PAGE(address), events);
}

static void pass_on(struct sim_board *board, struct events *events)
{
	const struct sim_held *held = &board->peripherals.held;

	for (size_t i = 0; i < events->count; i++) {
		for (uint32_t channel = 0; channel < PPI_CHANNELS; channel++) {
			if (sim_held(held, PPI_CHEN) >> channel & 1 &&
			    sim_held(held, PPI_CHANNEL0 + 8 * channel) == events->addresses[i])
				run_task(board, sim_held(held, PPI_CHANNEL0 + 8 * channel + 4), events);
		}
	}
}

static uint64_t sync_counters(struct sim_board *board, uint64_t ticks)
{
	const struct sim_held *held = &board->peripherals.held;
	struct sim_clocked_counter *counters = board->peripherals.counters;
	struct events events = { 0 };
	uint64_t next = SIM_NEVER;

	for (size_t i = 0; i < CYC_COUNT(units); i++) {
		uint64_t left = counters[i].is_used
					? sim_counter_steps(&counters[i], ticks, rate_of(held, &units[i]),
							    board->config.clock_hz)
					: 0;

		while (left && counters[i].is_used) {
			const uint64_t most = steps_to_event(held, &units[i], counters[i].value),
				       steps = CYC_MIN(left, most);

			step(board, i, steps, &events);
			left -= steps;
		}
	}
	pass_on(board, &events);
	for (size_t i = 0; i < CYC_COUNT(units); i++) {
		const double hz = counters[i].is_used ? rate_of(held, &units[i]) : 0;

		if (hz > 0) {
			const uint64_t left = sim_counter_ticks(
				&counters[i], steps_to_event(held, &units[i], counters[i].value), hz,
				board->config.clock_hz);

			next = CYC_MIN(next, board->cpu.now + left);
		}
	}
	return next;
}

static bool read_register(struct sim_board *board, uint32_t address, uint32_t *value)
{
	const struct sim_held *held = &board->peripherals.held;
	const uint32_t offset = address - PAGE(address);

	/* These lie where every simulated chip also has a TIM3. */
	if (address == HFCLKRUN || address == HFCLKSTAT || address == LFCLKRUN || address == LFCLKSTAT) {
		*value = sim_held(held, address) | (address == LFCLKSTAT ? sim_held(held, LFCLKSRC) & 3 : 0);
		return true;
	}
	for (size_t i = 0; i < CYC_COUNT(units); i++) {
		if (units[i].address != PAGE(address) || offset - INTEN <= INTENCLR - INTEN)
			continue;
		sim_board_update(board);
		*value = units[i].is_rtc && offset == RTC_COUNTER
				 ? (uint32_t)board->peripherals.counters[i].value
				 : sim_held(held, address);
		return true;
	}
	return false;
}

/* A register with one above it that sets its bits, and another that clears them. All three read the same. */
static void set_or_clear(struct sim_held *held, uint32_t first, uint32_t address)
{
	const uint32_t bits = sim_held(held, address), old = sim_held(held, first);
	const uint32_t value = address == first + 8 ? old & ~bits : old | bits;

	for (uint32_t i = 0; i < 3; i++)
		sim_hold(held, first + 4 * i, value);
}

static void take_write(struct sim_board *board, uint32_t address, uint32_t before)
{
	struct sim_held *held = &board->peripherals.held;
	const uint32_t page = PAGE(address), offset = address - page, value = sim_held(held, address);
	struct events events = { 0 };

	(void)before;
	if ((page - SIM_PERIPHERALS) >> 12 >= PAGES)
		return;
	if (offset < EVENTS) {
		sim_hold(held, address, 0);
		if (value & 1)
			run_task(board, address, &events);
	} else if (offset - INTEN <= INTENCLR - INTEN) {
		set_or_clear(held, page + INTEN, address);
		set_line(board, page);
	} else if (offset < EVENTS_END) {
		set_line(board, page);
	} else if (address - PPI_CHEN <= 8) {
		set_or_clear(held, PPI_CHEN, address);
	} else if (address == UART0 + UART_TXD) {
		sim_uarts_print(board, (uint8_t)value);
		raise_event(board, UART0 + UART_TXDRDY, &events);
	}
	pass_on(board, &events);
}

const struct sim_vendor sim_nrf52 = {
	SIM_TIMERS(sim_portable_timers), SIM_RULES(rules),      .window = 0xf0000000,
	.sync = sync_counters,           .read = read_register, .written = take_write,
};
