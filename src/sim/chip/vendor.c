/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Serves a chip's peripherals from its data. */
#include "sim/chip/vendor.h"

#include "sim/board.h"

#define BIT_BAND 0x42000000U
#define BIT_BAND_SIZE 0x02000000U
#define ATOMIC_ALIAS 0x3000U

enum alias {
	PLAIN,
	INVERT = 0x1000,
	SET = 0x2000,
	CLEAR = 0x3000
};

const struct sim_vendor *sim_vendor_of(const struct sim_config *config)
{
	static const struct sim_vendor *const vendors[] = { &sim_stm32f4, &sim_stm32g0,   &sim_stm32f7,
							    &sim_stm32l5, &sim_rp2040,    &sim_plain_chip,
							    &sim_nrf52,   &sim_plain_chip };

	return vendors[config->chip];
}

void sim_vendor_reset(struct sim_board *board)
{
	const struct sim_vendor *vendor = board->vendor;

	cyc_map_clear(&board->peripherals.held.words);
	for (size_t i = 0; i < vendor->rule_count; i++) {
		if (vendor->rules[i].kind == SIM_RULE_RESET)
			sim_hold(&board->peripherals.held, vendor->rules[i].address, vendor->rules[i].value);
	}
	sim_timers_reset(board);
}

uint64_t sim_vendor_sync(struct sim_board *board, uint64_t ticks)
{
	const uint64_t timers = sim_timers_sync(board, ticks), uarts = sim_uarts_sync(board);
	const uint64_t own = board->vendor->sync ? board->vendor->sync(board, ticks) : SIM_NEVER;

	return CYC_MIN(CYC_MIN(timers, uarts), own);
}

static uint32_t bits_of(const struct sim_held *held, const struct sim_rule *rule)
{
	if (rule->kind == SIM_RULE_FIXED)
		return rule->value;

	const uint32_t source = sim_held(held, rule->source);
	const uint32_t field = ((rule->kind == SIM_RULE_INVERTS ? ~source : source) & rule->value) >>
			       __builtin_ctz(rule->value);

	return (rule->kind == SIM_RULE_SELECTS ? 1U << field : field) << __builtin_ctz(rule->mask);
}

static uint32_t read_plain(struct sim_board *board, uint32_t address)
{
	const struct sim_vendor *vendor = board->vendor;
	const struct sim_held *held = &board->peripherals.held;
	uint32_t value;

	if (sim_spin_find_stub(board, address, &value) ||
	    (vendor->read && vendor->read(board, address, &value)) ||
	    sim_timers_read(board, address, &value) || sim_uarts_read(board, address, &value))
		return value;
	value = sim_held(held, address);
	for (const struct sim_rule *rule = vendor->rules; rule && rule < vendor->rules + vendor->rule_count;
	     rule++) {
		if (rule->address == address && rule->kind != SIM_RULE_RESET)
			value = (value & ~rule->mask) | (bits_of(held, rule) & rule->mask);
	}
	sim_spin_note_read(board, address, value);
	return value;
}

static bool is_bit_band(const struct sim_board *board, uint32_t address)
{
	return board->vendor->has_bit_band && address - BIT_BAND < BIT_BAND_SIZE;
}

static uint32_t word_of_bit(uint32_t address)
{
	return SIM_PERIPHERALS + (address - BIT_BAND) / 128 * 4;
}

static enum alias alias_of(const struct sim_board *board, uint32_t address)
{
	return board->vendor->has_atomic_aliases && address - SIM_PERIPHERALS < SIM_PERIPHERALS_SIZE
		       ? (enum alias)(address & ATOMIC_ALIAS)
		       : PLAIN;
}

uint32_t sim_vendor_read(struct sim_board *board, uint32_t address)
{
	if (is_bit_band(board, address))
		return read_plain(board, word_of_bit(address)) >> (address / 4 % 32) & 1;
	return read_plain(board, address - alias_of(board, address));
}

static void write_plain(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes)
{
	struct sim_held *held = &board->peripherals.held;
	const uint32_t before = sim_held(held, address);

	sim_spin_note_progress(board);
	sim_timers_write(board, address, value);
	sim_hold(held, address, (before & ~lanes) | value);
	sim_timers_follow_clocks(board);
	sim_uarts_written(board, address);
	if (board->vendor->written)
		board->vendor->written(board, address, before);
}

void sim_vendor_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes)
{
	enum alias alias = alias_of(board, address);

	if (is_bit_band(board, address)) {
		alias = value & 1 ? SET : CLEAR;
		value = 1U << (address / 4 % 32);
		address = word_of_bit(address);
	} else {
		address -= alias;
	}
	if (alias == PLAIN) {
		write_plain(board, address, value, lanes);
		return;
	}

	uint32_t old;

	if (!sim_timers_read(board, address, &old))
		old = sim_held(&board->peripherals.held, address);
	write_plain(board, address,
		    alias == INVERT ? old ^ value
		    : alias == SET  ? old | value
				    : old & ~value,
		    UINT32_MAX);
}
