/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An STM32's timers. They count up at the core's clock, and raise update and compare interrupts. */
#include "sim/board.h"
#include "sim/chip/vendor.h"

/* Indices of words. */
enum {
	CR1 = 0,
	DIER = 3,
	SR = 4,
	EGR = 5,
	CNT = 9,
	PSC = 10,
	ARR = 11,
	CCR1 = 13
};

#define CR1_CEN 1U
#define CR1_URS 4U
#define UPDATE 1U
#define COMPARES 0x1eU
#define CHANNELS 4U

/* So that one image runs on every chip, TIM2 and TIM3 also work without a clock, with an STM32F4's IRQs. */
#define PORTABLE_TIMERS 2U
#define PORTABLE_IRQ 28U

static const struct sim_timer_unit *unit_of(const struct sim_board *board, unsigned index)
{
	return &board->vendor->timers[index];
}

static bool is_clocked(const struct sim_board *board, unsigned index)
{
	return board->peripherals.timers.clocked >> index & 1;
}

static bool works(const struct sim_board *board, unsigned index)
{
	return index < PORTABLE_TIMERS || is_clocked(board, index);
}

static bool is_frozen(const struct sim_board *board, const struct sim_timer_unit *unit)
{
	return board->debug.halted && (board->peripherals.dbgmcu[unit->freeze / 4 - 1] >> unit->bit & 1 ||
				       board->chip->family == SIM_RP);
}

static unsigned irq_of(const struct sim_board *board, unsigned index, uint32_t events)
{
	if (index < PORTABLE_TIMERS && !is_clocked(board, index))
		return PORTABLE_IRQ + index;
	return events == UPDATE ? unit_of(board, index)->update_irq : unit_of(board, index)->compare_irq;
}

void sim_timers_reset(struct sim_board *board)
{
	for (unsigned i = 0; i < board->vendor->timer_count; i++)
		board->peripherals.timers.units[i].words[ARR] =
			unit_of(board, i)->is_wide ? UINT32_MAX : UINT16_MAX;
}

void sim_timers_follow_clocks(struct sim_board *board)
{
	uint32_t clocked = 0;

	for (unsigned i = 0; i < board->vendor->timer_count; i++)
		clocked |= (sim_held(&board->peripherals.held, unit_of(board, i)->clock) >>
				    unit_of(board, i)->bit &
			    1)
			   << i;
	board->peripherals.timers.clocked = clocked;
}

/* Steps from one count until the counter next takes another, from 1 to period. */
static uint64_t steps_to(uint64_t from, uint64_t to, uint64_t period)
{
	return period - (from % period + period - to) % period;
}

/* *raised is lowered to the tick of the first event that asks for an interrupt. */
static uint64_t count(struct sim_timer *timer, uint64_t ticks, uint64_t now, uint64_t *raised)
{
	uint32_t *words = timer->words;
	const uint64_t divider = (uint64_t)words[PSC] + 1, period = (uint64_t)words[ARR] + 1;
	const uint64_t steps = (timer->prescaled + ticks) / divider, before = words[CNT];
	uint64_t next = SIM_NEVER;

	timer->prescaled = (timer->prescaled + ticks) % divider;
	words[CNT] = (uint32_t)((before + steps) % period);
	for (unsigned event = 0; event <= CHANNELS; event++) {
		const uint64_t at = event && words[CCR1 + event - 1] < period ? words[CCR1 + event - 1] : 0;
		const uint64_t first = steps_to(before, at, period);
		const uint32_t wanted = words[DIER] & ~words[SR] & 1U << event;

		if (steps >= first)
			words[SR] |= 1U << event;
		if (wanted && steps >= first)
			*raised = CYC_MIN(*raised,
					  now - CYC_MIN(ticks, (steps - first) * divider + timer->prescaled));
		else if (wanted)
			next = CYC_MIN(next, now + (first - steps) * divider - timer->prescaled);
	}
	return next;
}

/* Several timers can share a line. */
static void set_line(struct sim_board *board, unsigned irq, const uint64_t *raised)
{
	const struct sim_timers *timers = &board->peripherals.timers;
	uint64_t tick = SIM_NEVER;

	for (unsigned i = 0; timers->written >> i; i++) {
		const uint32_t asking = timers->units[i].words[DIER] & timers->units[i].words[SR];

		if ((asking & UPDATE && irq_of(board, i, UPDATE) == irq) ||
		    (asking & COMPARES && irq_of(board, i, COMPARES) == irq))
			tick = CYC_MIN(tick, raised[i]);
	}
	sim_nvic_set_line(board, irq, tick != SIM_NEVER, tick);
}

uint64_t sim_timers_sync(struct sim_board *board, uint64_t ticks)
{
	struct sim_timers *timers = &board->peripherals.timers;
	uint64_t next = SIM_NEVER, raised[SIM_MAX_TIMERS] = { 0 };

	for (unsigned i = 0; timers->written >> i; i++) {
		struct sim_timer *timer = &timers->units[i];

		raised[i] = board->cpu.now;
		if (timer->words[CR1] & CR1_CEN && timer->words[ARR] && works(board, i) &&
		    !is_frozen(board, unit_of(board, i))) {
			const uint64_t event = count(timer, ticks, board->cpu.now, &raised[i]);

			next = CYC_MIN(next, event);
		}
	}
	for (unsigned i = 0; timers->written >> i; i++) {
		if (!(timers->written >> i & 1))
			continue;
		set_line(board, irq_of(board, i, UPDATE), raised);
		if (irq_of(board, i, COMPARES) != irq_of(board, i, UPDATE))
			set_line(board, irq_of(board, i, COMPARES), raised);
	}
	return next;
}

static bool find(const struct sim_board *board, uint32_t address, unsigned *index, unsigned *word)
{
	for (*index = 0; *index < board->vendor->timer_count; ++*index) {
		*word = (address - unit_of(board, *index)->address) / 4;
		if (*word < SIM_TIMER_WORDS)
			return true;
	}
	return false;
}

bool sim_timers_read(struct sim_board *board, uint32_t address, uint32_t *value)
{
	unsigned index, word;

	if (!find(board, address, &index, &word))
		return false;
	sim_board_update(board);
	*value = works(board, index) ? board->peripherals.timers.units[index].words[word] : 0;
	return true;
}

void sim_timers_write(struct sim_board *board, uint32_t address, uint32_t value)
{
	unsigned index, word;

	if (!find(board, address, &index, &word) || !works(board, index))
		return;

	struct sim_timer *timer = &board->peripherals.timers.units[index];
	const bool is_count = word == CNT || word == ARR || word - CCR1 < CHANNELS;

	board->peripherals.timers.written |= 1U << index;
	if (word == PSC || (is_count && !unit_of(board, index)->is_wide))
		value &= UINT16_MAX;
	if (word == SR) {
		timer->words[SR] &= value;
	} else if (word != EGR) {
		timer->words[word] = value;
	} else if (value & UPDATE) {
		timer->words[CNT] = 0;
		timer->prescaled = 0;
		timer->words[SR] |= timer->words[CR1] & CR1_URS ? 0 : UPDATE;
	}
}
