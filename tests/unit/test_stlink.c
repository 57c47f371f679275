/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ST-Link back end, against a small model of a probe and of a core that halts some accesses after a
 * resume. */
#include "suite.h"

#include "base/array.h"
#include "base/bytes.h"
#include "probe/stlink/link.h"

#include <string.h>

#define CPUID 0xe000ed00U
#define DHCSR 0xe000edf0U
#define DCRSR 0xe000edf4U
#define DCRDR 0xe000edf8U
#define FUNCTION 0xe0001038U
#define BREAKPOINT 0xe0002008U
#define UART_DATA 0x40011004U
#define RAM 0x20000000U
#define S_HALT 0x20000U
#define MATCHED 0x1000000U
#define RESUME 0xa05f0001U
#define AP_WAIT 0x10U
#define AP_FAULT 0x11U
#define NEVER UINT32_MAX

struct model {
	struct cyc_stlink_pipe pipe;
	struct cyc_link *link;
	uint8_t version[6];
	bool is_stuck;
	uint32_t csw, tar, abort;
	size_t lists, waiting_trace;

	uint32_t run_time, time_left; /* in accesses */
	uint32_t dcrdr, failing_address, failure;
	bool matched;
	size_t uart_reads, breakpoint_writes, blind_writes;
};

static struct model model;

static uint32_t read_word(uint32_t address)
{
	const bool matched = model.matched && address == FUNCTION;

	model.time_left -= model.time_left && model.time_left != NEVER;
	model.uart_reads += address == UART_DATA;
	model.matched &= !matched;
	if (address == DHCSR)
		return model.time_left ? 0 : S_HALT;
	if (address == FUNCTION)
		return matched ? MATCHED : 0;
	return address == CPUID ? 0x410fc241 : address == DCRDR ? model.dcrdr : ~address;
}

static void write_word(uint32_t address, uint32_t value)
{
	model.blind_writes += model.time_left && address != DCRSR;
	model.breakpoint_writes += address == BREAKPOINT;
	if (address == DHCSR)
		model.time_left = model.run_time;
	else if (address == DCRSR && !model.time_left)
		model.dcrdr = 1000 + value;
}

/* It goes on after a failed item, and reports the later ones as good. */
static void run_list(const struct cyc_stlink_exchange *exchange)
{
	const size_t count = cyc_get_le32(exchange->messages[0].bytes + 2);
	const uint8_t *kinds = exchange->messages[1].bytes;
	uint32_t address = 0;

	ck_assert(count <= 64 && kinds[0] == 5 && exchange->messages[2].bytes[1] == 0x52);
	/* A list has no CSW of its own, and a Cortex-M7 must be read through its cache. */
	ck_assert(model.csw & 1U << 27);
	model.lists++;
	for (size_t i = 0; i < count; i++) {
		const uint32_t operand = cyc_get_le32(kinds + (count + 3) / 4 * 4 + 4 * i);

		if (kinds[i] == 2)
			write_word(address, operand);
		address = operand;
		cyc_put_le32(exchange->answer + 4 * i, kinds[i] == 3 ? read_word(address) : 0);
		cyc_put_le32(exchange->answer + 4 * (count + i),
			     i && address == model.failing_address ? model.failure : 0x80);
	}
}

static uint32_t access_register(const uint8_t *command)
{
	const uint32_t address = cyc_get_le16(command + 4);
	const bool is_dp = command[2] == 0xff;

	if (command[1] == 0x46 && address == 0)
		*(is_dp ? &model.abort : &model.csw) = cyc_get_le32(command + 6);
	if (is_dp)
		return 0xf0000000;
	if (command[1] == 0x46 && address == 4)
		model.tar = cyc_get_le32(command + 6);
	return address == 0xfc ? (command[2] ? 0 : 0x24770011) : address == 0xc ? read_word(model.tar) : 0x40;
}

static void run_command(const struct cyc_stlink_exchange *exchange)
{
	const uint8_t *command = exchange->messages[0].bytes;
	const uint32_t address = cyc_get_le32(command + 2);
	uint8_t *answer = memset(exchange->answer, 0, exchange->answer_size);

	answer[0] = 0x80;
	if (command[0] == 0xf1)
		memcpy(answer, model.version, sizeof(model.version));
	else if (command[1] == 0x51)
		run_list(exchange);
	else if (command[1] == 0x42)
		cyc_put_le16(answer, (uint16_t)model.waiting_trace);
	else if (command[1] == 0x45)
		cyc_put_le32(answer + 4, access_register(command));
	else if (command[1] == 0x46)
		access_register(command);
	ck_assert(command[1] != 0x07 || address % 1024 + exchange->answer_size <= 1024);
	for (uint32_t at = 0; command[0] == 0xf2 && command[1] == 0x07 && at < exchange->answer_size; at += 4)
		cyc_put_le32(answer + at, read_word(address + at));
}

static int exchange_with_model(struct cyc_stlink_pipe *pipe, struct cyc_stlink_exchange *exchange,
			       struct cyc_error *err)
{
	const bool has_command = exchange->messages[0].size;
	const bool gives_trace = exchange->is_trace && exchange->answer_size == model.waiting_trace;

	(void)pipe;
	(void)err;
	exchange->timed_out = model.is_stuck || !(has_command || gives_trace);
	exchange->received = exchange->timed_out ? 0 : exchange->answer_size;
	if (has_command && exchange->received)
		run_command(exchange);
	return 0;
}

static int reset_model(struct cyc_stlink_pipe *pipe, struct cyc_error *err)
{
	(void)pipe;
	(void)err;
	model.is_stuck = false;
	return 0;
}

static void close_model(struct cyc_stlink_pipe *pipe)
{
	(void)pipe;
}

static int open_model(struct cyc_error *err)
{
	static const struct cyc_stlink_pipe_ops ops = { exchange_with_model, reset_model, close_model };

	model.pipe.ops = &ops;
	return cyc_stlink_open(&model.pipe, &(struct cyc_probe){ .kind = CYC_PROBE_STLINK },
			       &(struct cyc_probe_options){ 0 }, &model.link, err);
}

/* A V2J45 with a round trip of 1 ms, and a halted core. */
static void plug_in(void)
{
	struct cyc_error err;

	model = (struct model){ .version = { 0x2b, 0x5a, 0x83, 0x04, 0x4b, 0x37 }, .failing_address = NEVER };
	ck_assert_ok(open_model(&err), err);
}

static void unplug(void)
{
	cyc_link_close(model.link);
}

static int run(struct cyc_batch *batch, struct cyc_error *err)
{
	((struct cyc_stlink *)model.link)->round_trip_ns = 1000000;
	return cyc_link_run(model.link, batch, err);
}

static void queue_resume_and_wait(struct cyc_batch *batch)
{
	cyc_batch_write(batch, DHCSR, RESUME);
	cyc_batch_wait(batch, DHCSR, S_HALT, S_HALT);
}

static const uint32_t *queue_register(struct cyc_batch *batch, uint32_t number)
{
	cyc_batch_write(batch, DCRSR, number);
	return cyc_batch_read(batch, DCRDR);
}

/* A wait has 2 ms, which a busy host can miss; a caller then waits again, and so do these tests. */
static void run_until_met(struct cyc_batch *batch)
{
	struct cyc_error err;

	do {
		model.time_left = 0;
		ck_assert_ok(run(batch, &err), err);
	} while (batch->unmet);
}

START_TEST(registers_count_only_if_they_were_read_after_the_halt)
{
	struct cyc_batch batch = { 0 };

	queue_resume_and_wait(&batch);

	const uint32_t *pc = queue_register(&batch, 15), *sp = queue_register(&batch, 13);

	model.run_time = (uint32_t)_i;
	run_until_met(&batch);
	ck_assert(*pc == 1015 && *sp == 1013);
}

START_TEST(a_stop_takes_one_list_once_its_delay_is_known)
{
	struct cyc_batch batch = { 0 };

	queue_resume_and_wait(&batch);
	queue_register(&batch, 15);
	model.run_time = 9;
	for (size_t i = 0; i < 50; i++) {
		model.lists = i == 5 ? 0 : model.lists;
		run_until_met(&batch);
	}
	ck_assert_uint_eq(model.lists, 45);
}

START_TEST(what_could_do_harm_waits_for_the_halt)
{
	struct cyc_batch batch = { 0 };

	queue_resume_and_wait(&batch);
	if (_i)
		cyc_batch_read(&batch, UART_DATA);
	cyc_batch_write(&batch, BREAKPOINT, 1);
	model.run_time = 6;
	run_until_met(&batch);
	ck_assert(model.uart_reads == (size_t)_i && model.breakpoint_writes == 1 && !model.blind_writes);
}

START_TEST(an_unmet_wait_ends_its_own_group_and_loses_no_flag)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	queue_resume_and_wait(&batch);
	cyc_batch_read(&batch, FUNCTION);
	if (_i)
		cyc_batch_write(&batch, BREAKPOINT, 1);
	cyc_batch_group(&batch);

	const uint32_t *function = cyc_batch_read(&batch, FUNCTION);

	model.run_time = NEVER;
	model.matched = true;
	ck_assert_ok(run(&batch, &err), err);
	ck_assert(batch.unmet == 1 && batch.first_unmet == 1 && !model.breakpoint_writes);
	ck_assert_uint_eq(*function, MATCHED);
	ck_assert_ok(run(&batch, &err), err);
	ck_assert_uint_eq(*function, 0);
}

START_TEST(a_group_that_is_skipped_leaves_a_later_guard_alone)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	cyc_batch_wait(&batch, _i ? DCRDR : RAM, UINT32_MAX, 7);
	queue_register(&batch, 13);
	cyc_batch_group(&batch);
	cyc_batch_wait(&batch, DCRDR, UINT32_MAX, 1013);
	cyc_batch_write(&batch, BREAKPOINT, 1);
	ck_assert_ok(run(&batch, &err), err);
	ck_assert(batch.unmet == 3 && !model.breakpoint_writes && !model.dcrdr);
}

START_TEST(a_failed_item_fails_the_batch_and_nothing_is_repeated)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	cyc_batch_read(&batch, UART_DATA);
	cyc_batch_read_block(&batch, RAM, 4);
	cyc_batch_write(&batch, BREAKPOINT, 1);
	model.failing_address = RAM + 8;
	model.failure = AP_FAULT;
	model.abort = 0;
	ck_assert_int_eq(run(&batch, &err), CYC_FAULT);
	ck_assert_ptr_nonnull(strstr(err.message, "a read of 0x20000000"));
	ck_assert(batch.completed == 1 && model.uart_reads == 1 && model.breakpoint_writes == 1);
	ck_assert_uint_eq(model.abort, 0x1e);
}

START_TEST(nothing_is_read_behind_a_wait_once_the_target_has_stalled)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	queue_resume_and_wait(&batch);
	cyc_batch_read(&batch, RAM);
	model.run_time = NEVER;
	model.failing_address = RAM;
	model.failure = AP_WAIT;
	ck_assert_int_eq(run(&batch, &err), CYC_BUSY);
	ck_assert_ok(run(&batch, &err), err);
	ck_assert_uint_eq(batch.unmet, 1);
}

START_TEST(long_batches_are_split_within_the_limits_of_the_probe)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	for (uint32_t i = 0; i < 90; i++)
		cyc_batch_read(&batch, RAM + 4 * i);
	cyc_batch_read_block(&batch, RAM + 4 * 90, 700);
	model.lists = 0; /* attaching has tried one */
	ck_assert_ok(run(&batch, &err), err);
	for (uint32_t i = 0; i < 790; i++)
		ck_assert_uint_eq(batch.values[i], ~(RAM + 4 * i));
	ck_assert_uint_eq(model.lists, 2);
}

START_TEST(trace_counts_as_lost_once_half_the_buffer_is_full)
{
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	struct cyc_error err;
	uint32_t baud;
	size_t size;
	bool lost;

	ck_assert_ok(cyc_link_swo_start(model.link, 8000000, 16000000, &baud, &err), err);
	ck_assert_uint_eq(baud, 2000000);
	for (model.waiting_trace = 2048; model.waiting_trace >= 2047; model.waiting_trace--) {
		ck_assert_ok(cyc_link_swo_read(model.link, bytes, sizeof(bytes), &size, &lost, &err), err);
		ck_assert(size == model.waiting_trace && lost == (size == 2048));
	}
}

START_TEST(a_probe_that_does_not_answer_is_reset)
{
	struct cyc_error err;

	unplug();
	model.is_stuck = true;
	ck_assert_ok(open_model(&err), err);
}

START_TEST(a_probe_for_the_stm8_is_refused)
{
	/* A V2 that is J0S7, and a V2-1 that is M26S8. */
	static const uint8_t versions[][6] = { { 0x20, 0x07, 0x83, 0x04, 0x48, 0x37 },
					       { 0x26, 0x88, 0x83, 0x04, 0x4b, 0x37 } };
	struct cyc_error err;

	memcpy(model.version, versions[_i], sizeof(model.version));
	ck_assert_int_eq(open_model(&err), CYC_UNSUPPORTED);
	ck_assert_ptr_nonnull(strstr(err.message, "STM8"));
}

CYC_SUITE(stlink)
{
	tcase_add_checked_fixture(tests, plug_in, unplug);
	tcase_add_loop_test(tests, registers_count_only_if_they_were_read_after_the_halt, 0, 12);
	tcase_add_test(tests, a_stop_takes_one_list_once_its_delay_is_known);
	tcase_add_loop_test(tests, what_could_do_harm_waits_for_the_halt, 0, 2);
	tcase_add_loop_test(tests, an_unmet_wait_ends_its_own_group_and_loses_no_flag, 0, 2);
	tcase_add_loop_test(tests, a_group_that_is_skipped_leaves_a_later_guard_alone, 0, 2);
	tcase_add_test(tests, a_failed_item_fails_the_batch_and_nothing_is_repeated);
	tcase_add_test(tests, nothing_is_read_behind_a_wait_once_the_target_has_stalled);
	tcase_add_test(tests, long_batches_are_split_within_the_limits_of_the_probe);
	tcase_add_test(tests, trace_counts_as_lost_once_half_the_buffer_is_full);
	tcase_add_test(tests, a_probe_that_does_not_answer_is_reset);
	tcase_add_loop_test(tests, a_probe_for_the_stm8_is_refused, 0, 2);
}
