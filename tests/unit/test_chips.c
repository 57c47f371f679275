/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of chips, on a mock whose addresses come from ST's reference manuals. */
#include "suite.h"

#include "base/array.h"
#include "base/map.h"
#include "target/pwm.h"

#include <stdio.h>
#include <string.h>

/* The build defines it; the linter does not. */
#ifndef SOURCE_DIR
#define SOURCE_DIR "."
#endif

#define MOE 0x8000U
#define AOE 0x4000U
#define JUNK 0x01000000U

/* Only registers that were put into it can be read; all others fault. */
struct board {
	struct cyc_link link;
	struct cyc_journal_file journal;
	struct cyc_target target;
	struct cyc_map words;
	uint32_t writes;
	uint32_t awake_one_in; /* reads; 0 if it never sleeps */
	uint32_t reads;
};

static void put(struct board *board, uint32_t address, uint32_t value)
{
	*cyc_map_at(&board->words, address) = value;
}

static uint32_t read_word(struct board *board, struct cyc_batch *batch, uint32_t address)
{
	const bool sleeps = board->awake_one_in && ++board->reads % board->awake_one_in;

	if (address == DHCSR)
		return sleeps ? DHCSR_S_SLEEP : DHCSR_S_RETIRE_ST;
	if (address < 0x5c000000 && cyc_map_find(&board->words, address) == board->words.size) {
		cyc_error_set(&board->link.failure, CYC_FAULT, "no register at %#x", address);
		batch->failed = true;
	}
	return sleeps ? JUNK : (uint32_t)cyc_map_get(&board->words, address);
}

static void submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct board *board = (struct board *)link;

	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		if (access->kind == CYC_ACCESS_WRITE) {
			put(board, access->address, access->value);
			board->writes++;
		}
		for (size_t j = 0; j < access->count; j++)
			batch->values[access->slot + j] = read_word(board, batch, access->address);
	}
}

static const struct cyc_chip *chip_with(uint32_t id, uint16_t part)
{
	for (const struct cyc_chip *chip = cyc_chips; chip < cyc_chips + cyc_chip_count; chip++)
		for (size_t i = 0; i < CYC_CHIP_MAX_IDS; i++)
			if (chip->ids[i] == id && chip->part == part)
				return chip;
	ck_abort_msg("no chip has the id %#x", id);
}

static void set_up(struct board *board, const struct cyc_chip *chip)
{
	static const struct cyc_link_ops ops = { .submit = submit };

	*board = (struct board){
		.link = { .ops = &ops, .info.reads_per_packet = 15 },
		.target = { .link = &board->link, .core.chip = chip, .journal.file = &board->journal },
	};
}

static void assert_live(struct board *board, const char *names, uint32_t count)
{
	struct cyc_live_pwm live;
	struct cyc_error err;

	ck_assert_ok(cyc_target_find_live_pwm(&board->target, &live, &err), err);
	ck_assert_str_eq(live.names, names);
	ck_assert_uint_eq(live.count, count);
	ck_assert_uint_eq(board->writes, 0);
}

static void put_tim(struct board *board, uint32_t base, uint32_t bdtr, uint32_t ccer)
{
	put(board, base + 0x44, bdtr);
	put(board, base + 0x20, ccer);
}

static const struct {
	uint32_t id, clocks, bit, base;
	const char *name;
} timers[] = {
	{ 0x440, 0x40021018, 11, 0x40012c00, "TIM1" },  { 0x414, 0x40021018, 13, 0x40013400, "TIM8" },
	{ 0x411, 0x40023844, 0, 0x40010000, "TIM1" },   { 0x446, 0x40021018, 20, 0x40015000, "TIM20" },
	{ 0x413, 0x40023844, 1, 0x40010400, "TIM8" },   { 0x451, 0x40023844, 0, 0x40010000, "TIM1" },
	{ 0x467, 0x40021040, 11, 0x40012c00, "TIM1" },  { 0x44d, 0x40021040, 11, 0x40012c00, "TIM1" },
	{ 0x469, 0x40021060, 20, 0x40015000, "TIM20" }, { 0x415, 0x40021060, 13, 0x40013400, "TIM8" },
	{ 0x472, 0x40021060, 11, 0x40012c00, "TIM1" },  { 0x489, 0x40021060, 11, 0x40012c00, "TIM1" },
	{ 0x484, 0x44020ca4, 13, 0x40013400, "TIM8" },  { 0x482, 0x46020ca4, 11, 0x40012c00, "TIM1" },
	{ 0x454, 0x40030ca4, 11, 0x40012c00, "TIM1" },  { 0x4b0, 0x46020ca4, 11, 0x40012c00, "TIM1" },
	{ 0x495, 0x58000060, 11, 0x40012c00, "TIM1" },  { 0x497, 0x58000060, 11, 0x40012c00, "TIM1" },
	{ 0x450, 0x580244f0, 1, 0x40010400, "TIM8" },   { 0x480, 0x58024550, 0, 0x40010000, "TIM1" },
	{ 0x485, 0x58024550, 0, 0x42000000, "TIM1" },
};

START_TEST(a_timer_is_live_with_a_clock_its_main_output_and_a_channel)
{
	struct board board;

	set_up(&board, chip_with(timers[_i].id, 0));
	put(&board, timers[_i].clocks, 0);
	assert_live(&board, "", 0);
	put(&board, timers[_i].clocks, 1U << timers[_i].bit);
	put_tim(&board, timers[_i].base, 0x0c00, 0x1);
	assert_live(&board, "", 0);
	put_tim(&board, timers[_i].base, MOE, 0xaaaa);
	assert_live(&board, "", 0);
	put_tim(&board, timers[_i].base, MOE, 0x400);
	assert_live(&board, timers[_i].name, 1);
	put_tim(&board, timers[_i].base, AOE, 0x1);
	assert_live(&board, timers[_i].name, 1);
	cyc_map_release(&board.words);
}
END_TEST

START_TEST(every_live_timer_is_named_also_on_a_chip_that_answers_junk_in_sleep)
{
	struct board board;

	set_up(&board, chip_with(0x469, 0));
	board.awake_one_in = 41;
	put(&board, 0x40021060, 1U << 11 | 1U << 13 | 1U << 20 | 1U << 26);
	put_tim(&board, 0x40012c00, MOE, 1);
	put_tim(&board, 0x40013400, MOE, 1);
	put_tim(&board, 0x40015000, MOE, 1);
	put(&board, 0x40016800 + 0x394, 0x800);
	assert_live(&board, "TIM1, TIM8, TIM20, HRTIM", 4);
	cyc_map_release(&board.words);
}
END_TEST

START_TEST(an_unknown_chip_has_no_live_timers)
{
	struct board board;

	set_up(&board, NULL);
	assert_live(&board, "", 0);
}
END_TEST

static const struct {
	uint32_t id, part, clocks, clock_bit, base, freeze, freeze_bit;
} hrtims[] = {
	{ 0x438, 0, 0x40021018, 29, 0x40017400, 0xe004200c, 8 },
	{ 0x469, 0, 0x40021060, 26, 0x40016800, 0xe0042010, 26 },
	{ 0x450, 0, 0x580244f0, 29, 0x40017400, 0x5c00104c, 29 },
	{ 0x450, 0xc24, 0x580244f0, 29, 0x40017400, 0x5c001050, 29 },
};

START_TEST(a_live_hrtim_is_found_and_is_not_frozen_with_the_other_timers)
{
	struct board board;
	struct cyc_error err;
	bool frozen;

	set_up(&board, chip_with(hrtims[_i].id, (uint16_t)hrtims[_i].part));
	put(&board, hrtims[_i].clocks, 1U << hrtims[_i].clock_bit);
	put(&board, hrtims[_i].base + 0x394, 0);
	assert_live(&board, "", 0);
	put(&board, hrtims[_i].base + 0x394, 2);
	assert_live(&board, "HRTIM", 1);
	ck_assert_ok(cyc_target_freeze_watchdogs(&board.target, &frozen, &err), err);
	ck_assert_ok(cyc_target_freeze_timers(&board.target, &frozen, &err), err);

	const uint64_t freeze = cyc_map_get(&board.words, hrtims[_i].freeze);

	ck_assert(frozen && freeze && !(freeze >> hrtims[_i].freeze_bit & 1));
	cyc_map_release(&board.words);
}
END_TEST

/* The newer chips and the low-power timers. */
static const struct {
	uint32_t id, address, bits;
} freezes[] = {
	{ 0x44c, 0x4001580c, 0x78800 }, { 0x44d, 0x4001580c, 0x78800 },    { 0x454, 0xe0044010, 0x7a800 },
	{ 0x42a, 0xe0044014, 0xe0000 }, { 0x4b0, 0xe0044008, 0x1807 },     { 0x4b2, 0xe0044024, 0x20000 },
	{ 0x485, 0x5c00103c, 0xbff },   { 0x485, 0x5c00104c, 0xf0001 },    { 0x485, 0x5c001054, 0x41e00 },
	{ 0x463, 0xe0042008, 0x1bff },  { 0x467, 0x40015808, 0xc0001837 }, { 0x489, 0x40015808, 0xc0001833 },
	{ 0x415, 0xe004200c, 0x20 },    { 0x472, 0xe004400c, 0x60 },       { 0x484, 0x44024014, 0x3e0000 },
	{ 0x482, 0xe0044014, 0xe0000 }, { 0x495, 0xe0042044, 0x20 },       { 0x497, 0xe0042044, 0x60 },
	{ 0x450, 0x5c001054, 0x41e00 },
};

START_TEST(watchdogs_and_timers_are_frozen_and_put_back)
{
	struct board board;
	struct cyc_error err;
	bool frozen;

	set_up(&board, chip_with(freezes[_i].id, 0));
	for (uint32_t offset = 0; offset < 0x20; offset += 4)
		put(&board, board.target.core.chip->id.address + offset, 0);
	ck_assert_ok(cyc_target_freeze_watchdogs(&board.target, &frozen, &err), err);
	ck_assert_ok(cyc_target_freeze_timers(&board.target, &frozen, &err), err);
	ck_assert_uint_eq(cyc_map_get(&board.words, freezes[_i].address), freezes[_i].bits);
	ck_assert_ok(cyc_target_restore(&board.target, 0, &err), err);
	ck_assert_uint_eq(cyc_map_get(&board.words, freezes[_i].address), 0);
	cyc_map_release(&board.words);
}
END_TEST

/* Whether the scripts' table has a row for this timer, with just the chip's ids. */
static bool has_row(const char *table, const struct cyc_chip *chip, const struct cyc_motor_timer *timer)
{
	const int architecture = chip->architecture == CYC_ARMV6M   ? 6
				 : chip->architecture == CYC_ARMV7M ? 7
								    : 8;
	char row[256];
	int length = snprintf(row, sizeof(row), "\n%-5s %#x %#x %2d %d %#x %#x", timer->name, timer->address,
			      chip->motor_clocks, __builtin_ctz(timer->clock_mask), architecture,
			      chip->id.address, chip->software_irq);

	for (size_t i = 0; i < CYC_CHIP_MAX_IDS && chip->ids[i]; i++)
		length += snprintf(row + length, sizeof(row) - (size_t)length, " %#x", chip->ids[i]);
	snprintf(row + length, sizeof(row) - (size_t)length, "\n");
	return strstr(table, row);
}

START_TEST(the_scripts_know_the_same_motor_timers)
{
	static char table[16384];
	FILE *file = fopen(SOURCE_DIR "/openocd-scripts/cyccnt/motor-timers.txt", "re");
	size_t rows = 0;

	ck_assert_ptr_nonnull(file);
	ck_assert_uint_lt(fread(table, 1, sizeof(table) - 1, file), sizeof(table) - 1);
	fclose(file);
	for (const char *line = strchr(table, '\n'); line && line[1]; line = strchr(line + 1, '\n'))
		rows += line[1] != '#';
	/* An entry for one core of a chip repeats the chip's timers. */
	for (const struct cyc_chip *chip = cyc_chips; chip < cyc_chips + cyc_chip_count; chip++) {
		for (size_t i = 0; !chip->part && i < CYC_CHIP_MAX_MOTOR_TIMERS && chip->motor_timers[i].name;
		     i++) {
			ck_assert_msg(has_row(table, chip, &chip->motor_timers[i]), "no row for %s of the %s",
				      chip->motor_timers[i].name, chip->name);
			rows--;
		}
	}
	ck_assert_uint_eq(rows, 0);
}
END_TEST

CYC_SUITE(chips)
{
	tcase_add_test(tests, the_scripts_know_the_same_motor_timers);
	tcase_add_loop_test(tests, a_timer_is_live_with_a_clock_its_main_output_and_a_channel, 0,
			    CYC_COUNT(timers));
	tcase_add_test(tests, every_live_timer_is_named_also_on_a_chip_that_answers_junk_in_sleep);
	tcase_add_test(tests, an_unknown_chip_has_no_live_timers);
	tcase_add_loop_test(tests, a_live_hrtim_is_found_and_is_not_frozen_with_the_other_timers, 0,
			    CYC_COUNT(hrtims));
	tcase_add_loop_test(tests, watchdogs_and_timers_are_frozen_and_put_back, 0, CYC_COUNT(freezes));
}
