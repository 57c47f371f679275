/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The target layer on an STM32L0 that reads as 0 in sleep, and whose DBGMCU lies among the peripherals. */
#include "suite.h"

#include "target/target.h"

#include <string.h>

#define DBGMCU_CR 0x40015804U
#define DBG_SLEEP 1U
#define DBG_STOP 2U

struct board {
	struct cyc_link link;
	struct cyc_journal_file journal;
	struct cyc_target target;
	uint32_t control;
	uint32_t sleeping_reads; /* still to come */
	uint32_t reset_flag;
};

static uint32_t read_word(struct board *board, uint32_t address)
{
	const bool sleeps = board->sleeping_reads > 0;
	const uint32_t reset_flag = board->reset_flag;

	board->sleeping_reads -= sleeps;
	if (address != DHCSR)
		return sleeps && !(board->control & DBG_SLEEP) ? 0 : board->control;
	board->reset_flag = 0;
	return (sleeps ? DHCSR_S_SLEEP : DHCSR_S_RETIRE_ST) | reset_flag;
}

static void submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct board *board = (struct board *)link;

	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (access->kind == CYC_ACCESS_WRITE && access->address == DBGMCU_CR)
			board->control = access->value;
		for (size_t j = 0; j < access->count; j++)
			batch->values[access->slot + j] = read_word(board, access->address);
	}
}

static void set_up(struct board *board)
{
	static const struct cyc_link_ops ops = { .submit = submit };
	const struct cyc_chip *chip = cyc_chips;

	while (strcmp(chip->name, "STM32L0") != 0)
		chip++;
	*board = (struct board){
		.link = { .ops = &ops, .info.reads_per_packet = 15 },
		.target = { .link = &board->link,
			    .core.chip = chip,
			    .journal.file = &board->journal,
			    .sleep_bus = CYC_SLEEP_READS_ZERO },
		.control = DBG_STOP,
		.sleeping_reads = 8,
	};
}

START_TEST(keeping_the_clock_on_spares_the_firmwares_bits_and_ends_with_the_restoring)
{
	struct board board;
	struct cyc_error err;

	set_up(&board);
	ck_assert_ok(cyc_target_keep_clock_in_sleep(&board.target, &err), err);
	ck_assert_uint_eq(board.control, DBG_STOP | DBG_SLEEP);
	ck_assert(!cyc_target_reads_zero(&board.target));
	ck_assert_ok(cyc_target_restore(&board.target, 0, &err), err);
	ck_assert_uint_eq(board.control, DBG_STOP);
	ck_assert(cyc_target_reads_zero(&board.target));
}
END_TEST

START_TEST(a_look_for_sleep_counts_a_reset)
{
	struct board board;
	struct cyc_error err;

	set_up(&board);
	board.reset_flag = DHCSR_S_RESET_ST;
	ck_assert_ok(cyc_target_examine_sleep(&board.target, true, &err), err);
	ck_assert_uint_eq(board.target.resets, 1);
}
END_TEST

CYC_SUITE(sleep)
{
	tcase_add_test(tests, keeping_the_clock_on_spares_the_firmwares_bits_and_ends_with_the_restoring);
	tcase_add_test(tests, a_look_for_sleep_counts_a_reset);
}
