/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWD over shifted bits, against logs from real chips and against a small model of a debug port. */
#include "suite.h"

#include "base/array.h"
#include "base/random.h"
#include "probe/swd/swd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Request bytes as on the wire. */
#define WRITE_ABORT 0x81
#define WRITE_SELECT 0xb1
#define READ_RDBUFF 0xbd
#define IS_AP(byte) ((byte)&2)
#define IS_READ(byte) ((byte)&4)
#define ADDRESS_OF(byte) ((byte) >> 1 & 0xc)

#define MAX_LINES 256
#define MAX_EVENTS 4096
#define MISSING 0x30000000U
#define DCRDR 0xe000edf8U

struct line {
	uint32_t byte;
	uint32_t ack;
	uint32_t data;
};

struct port {
	struct cyc_swd swd;
	/* Returns the ACK. data is what was written, or what is to be read. */
	uint32_t (*answer)(struct port *port, uint32_t byte, uint32_t *data);
	size_t shifts;
	bool overrun;

	struct line lines[MAX_LINES];
	size_t line_count;
	size_t next_line;

	/* In the model, each access to memory is an event, and a read gives the number of its event. */
	struct cyc_random random;
	uint32_t wait_percent;
	bool sticky;
	uint32_t bank, csw, tar, posted;
	struct line events[MAX_EVENTS]; /* byte holds the address */
	uint32_t event_count;
};

static uint64_t get_bits(const uint8_t *bytes, size_t at, size_t count)
{
	uint64_t value = 0;

	for (size_t i = 0; i < count; i++)
		value |= (uint64_t)(bytes[(at + i) / 8] >> (at + i) % 8 & 1) << i;
	return value;
}

static void set_bits(uint8_t *bytes, size_t at, size_t count, uint64_t value)
{
	for (size_t i = 0; i < count; i++)
		bytes[(at + i) / 8] |= (uint8_t)((value >> i & 1) << (at + i) % 8);
}

static void take_packet(struct port *port, struct cyc_swd_bits *bits, size_t at)
{
	const uint32_t byte = (uint32_t)get_bits(bits->out, at, 8);
	const uint64_t written = get_bits(bits->out, at + 13, 33);
	uint32_t data = (uint32_t)written;

	if (get_bits(bits->driven, at, 46) != (IS_READ(byte) ? 0xff : 0xff | UINT64_C(0x1ffffffff) << 13) ||
	    __builtin_parityll(written) || __builtin_parity(byte & 0x3e) || (byte & 0xc1) != 0x81)
		ck_abort_msg("the packet at clock %zu is malformed", at);

	const uint32_t ack = port->answer(port, byte, &data);

	set_bits(bits->in, at + 8, 3, ack);
	if (IS_READ(byte) && ack == CYC_ACK_OK)
		set_bits(bits->in, at + 11, 33, data | (uint64_t)__builtin_parity(data) << 32);
}

static int shift(struct cyc_swd *swd, struct cyc_swd_bits *bits, struct cyc_error *err)
{
	struct port *port = (struct port *)swd;

	(void)err;
	if (bits->count > 8 * swd->max_bytes || get_bits(bits->out, bits->count - 8, 8))
		ck_abort_msg("a shift is too long, or lacks its closing clocks");
	memset(bits->in, 0, sizeof(bits->in));
	port->shifts++;
	for (size_t at = 0; at < bits->count; at++) {
		if (get_bits(bits->out, at, 1)) {
			take_packet(port, bits, at);
			at += CYC_SWD_TRANSFER_CLOCKS - 1;
		}
	}
	return 0;
}

static struct port *new_port(uint32_t (*answer)(struct port *, uint32_t, uint32_t *))
{
	static const struct cyc_link_ops ops = { .submit = cyc_swd_submit };
	struct port *port = calloc(1, sizeof(*port));

	ck_assert_ptr_nonnull(port);
	port->answer = answer;
	port->swd.adi.link.ops = &ops;
	port->swd.adi.link.info.speed_hz = CYC_DEFAULT_SPEED_HZ;
	port->swd.shift = shift;
	port->swd.max_bytes = CYC_SWD_MAX_BYTES;
	port->swd.detects_overruns = true;
	cyc_swd_init(&port->swd);
	return port;
}

static bool load_log(struct port *port, const char *name)
{
	const char *shared = getenv("CYC_SHARED");
	char text[4096];

	snprintf(text, sizeof(text), "%s/captures/%s.swd.txt", shared ? shared : "", name);

	FILE *file = shared ? fopen(text, "re") : NULL;

	if (!file) {
		fprintf(stderr, "SKIPPED: no $CYC_SHARED/captures/%s.swd.txt\n", name);
		return false;
	}
	while (port->line_count < MAX_LINES && fgets(text, sizeof(text), file)) {
		const uint32_t refusal = strstr(text, "WAIT") ? CYC_ACK_WAIT : CYC_ACK_FAULT;

		if (strchr(text, ' '))
			port->lines[port->line_count++] = (struct line){
				.byte = (uint32_t)strtoul(text, NULL, 16),
				.ack = strstr(text, "OK") ? CYC_ACK_OK : refusal,
				.data = (uint32_t)strtoul(strrchr(text, ' '), NULL, 16),
			};
	}
	fclose(file);
	return true;
}

/* The chip's own answers, to a host that must send what the logged one sent. */
static uint32_t answer_from_log(struct port *port, uint32_t byte, uint32_t *data)
{
	const struct line *line = &port->lines[port->next_line];

	if (port->overrun) {
		port->overrun = byte != WRITE_ABORT;
		return port->overrun ? CYC_ACK_FAULT : CYC_ACK_OK;
	}
	if (port->next_line == port->line_count && byte == READ_RDBUFF)
		return CYC_ACK_OK;
	ck_assert_uint_lt(port->next_line++, port->line_count);
	ck_assert_uint_eq(byte, line->byte);
	if (!IS_READ(byte) && line->ack == CYC_ACK_OK)
		ck_assert_uint_eq(*data, line->data);
	*data = line->data;
	port->overrun = line->ack == CYC_ACK_WAIT;
	return line->ack;
}

static struct cyc_transfer transfer_of(const struct line *line, uint32_t *into)
{
	return (struct cyc_transfer){ .request = line->byte >> 1 & 0xf,
				      .value = line->data,
				      .into = IS_READ(line->byte) ? into : NULL };
}

/* Each log's reads of memory at one address, as its documentation gives them. */
static const struct {
	const char *name;
	size_t waits;
	uint32_t address;
	uint32_t values[2];
	size_t value_count;
} logs[] = {
	{ "nrf51-attach", 0, 0xe000ed00, { 0x410cc200 }, 1 },
	{ "nrf51-attach", 0, 0xe0002000, { 0x00000041 }, 1 },
	{ "stm32f429-step", 51, 0xe000edf0, { 0x00030003, 0x0103000f }, 2 },
	{ "stm32f429-reset", 56, 0xe000edf0, { 0x02030003, 0x00030003 }, 2 },
};

START_TEST(real_logs_replay_bit_for_bit)
{
	struct port *port = new_port(answer_from_log);
	struct cyc_transfer transfers[MAX_LINES];
	uint32_t values[MAX_LINES] = { 0 };
	struct cyc_error err;
	size_t count = 0;
	size_t sent = 0;
	size_t found = 0;
	uint32_t tar = 0;

	if (!load_log(port, logs[_i].name)) {
		free(port);
		return;
	}
	for (const struct line *line = port->lines; line < port->lines + port->line_count; line++) {
		if (line->ack == CYC_ACK_OK && line->byte != READ_RDBUFF) {
			transfers[count] = transfer_of(line, &values[count]);
			count++;
		} else if (line->ack == CYC_ACK_OK) {
			/* The logged host ended a run of its own here. */
			ck_assert_ok(cyc_swd_transfer(&port->swd, transfers + sent, count - sent, NULL, &err),
				     err);
			sent = count;
		}
	}
	ck_assert_ok(cyc_swd_transfer(&port->swd, transfers + sent, count - sent, NULL, &err), err);
	ck_assert_uint_eq(port->next_line, port->line_count);
	ck_assert_uint_gt(port->shifts, logs[_i].waits);
	for (size_t i = 0; i < count && found < logs[_i].value_count; i++) {
		if (transfers[i].request == (CYC_REQUEST_AP | AP_TAR))
			tar = transfers[i].value;
		if (transfers[i].request == (CYC_REQUEST_AP | CYC_REQUEST_READ | AP_DRW) &&
		    tar == logs[_i].address)
			ck_assert_uint_eq(values[i], logs[_i].values[found++]);
	}
	ck_assert_uint_eq(found, logs[_i].value_count);
	free(port);
}

/* The logged answers up to the ABORT; then it takes every write, and follows TAR. */
static uint32_t answer_overrun(struct port *port, uint32_t byte, uint32_t *data)
{
	const struct line *line = &port->lines[port->next_line];
	uint32_t ack = CYC_ACK_OK;

	if (line->byte != WRITE_ABORT) {
		if (IS_READ(byte))
			*data = line->data;
		ck_assert_uint_eq(byte, line->byte);
		port->next_line++;
		port->overrun |= line->ack == CYC_ACK_WAIT;
		ack = line->ack;
	} else if (port->overrun) {
		port->overrun = byte != WRITE_ABORT;
		return port->overrun ? CYC_ACK_FAULT : CYC_ACK_OK;
	}
	if (ack != CYC_ACK_OK || IS_READ(byte))
		return ack;
	if (ADDRESS_OF(byte) == AP_TAR) {
		port->tar = *data;
	} else {
		port->events[port->event_count++] = (struct line){ .byte = port->tar, .data = *data };
		port->tar += 4;
	}
	return ack;
}

START_TEST(a_real_overrun_resumes_at_the_refused_write)
{
	struct port *port = new_port(answer_overrun);
	struct cyc_transfer transfers[MAX_LINES];
	struct cyc_error err;
	size_t count = 0;

	if (!load_log(port, "nrf51-overrun")) {
		free(port);
		return;
	}
	/* From the TAR write that begins the burst; each word is numbered, so that none passes for another.
	 */
	port->next_line = 6;
	for (const struct line *line = &port->lines[6]; line->byte != WRITE_ABORT; line++, count++) {
		transfers[count] = transfer_of(line, NULL);
		transfers[count].value = count ? (uint32_t)count : line->data;
	}
	ck_assert_ok(cyc_swd_transfer(&port->swd, transfers, count, NULL, &err), err);
	ck_assert_uint_eq(port->event_count, 53);
	/* The chip's TAR, as it was read after the ABORT. */
	ck_assert_uint_eq(port->events[1].byte, port->lines[port->next_line + 2].data);
	for (uint32_t i = 0; i < port->event_count; i++)
		ck_assert_uint_eq(port->events[i].data, i + 1);
	free(port);
}

static void access_memory(struct port *port, uint32_t byte, uint32_t data)
{
	const uint32_t address = port->bank ? (port->tar & ~0xfU) + ADDRESS_OF(byte) : port->tar;

	port->sticky = address == MISSING;
	if (port->event_count == MAX_EVENTS)
		ck_abort_msg("too many accesses");
	port->events[port->event_count] = (struct line){ .byte = address, .data = IS_READ(byte) ? 0 : data };
	port->posted = port->event_count++;
	if (!port->bank && port->csw & CSW_INCREMENT)
		port->tar = (port->tar & ~0x3ffU) | ((port->tar + 4) & 0x3ff);
}

static uint32_t answer_from_model(struct port *port, uint32_t byte, uint32_t *data)
{
	const uint32_t written = *data;

	if (byte == WRITE_ABORT) {
		port->overrun &= !(written & 0x10);
		port->sticky &= !(written & 0x04);
		return CYC_ACK_OK;
	}
	if (port->overrun || port->sticky)
		return CYC_ACK_FAULT;
	port->overrun = cyc_random_below(&port->random, 100) < port->wait_percent;
	if (port->overrun)
		return CYC_ACK_WAIT;
	*data = port->posted;
	if (byte == WRITE_SELECT)
		port->bank = written & 0xf0;
	else if (IS_AP(byte) && (port->bank || ADDRESS_OF(byte) == AP_DRW))
		access_memory(port, byte, written);
	else if (IS_AP(byte))
		*(ADDRESS_OF(byte) == AP_TAR ? &port->tar : &port->csw) = written;
	if (!IS_READ(byte) || byte == READ_RDBUFF)
		port->posted = 0xdeadbeef;
	return CYC_ACK_OK;
}

static void fill_at_random(struct cyc_batch *batch, struct cyc_random *random)
{
	for (uint32_t i = 0; i < 30; i++) {
		const uint32_t address = 0x200003e0 + 4 * (uint32_t)cyc_random_below(random, 6);
		const uint64_t kind = cyc_random_below(random, 5);

		if (kind == 0)
			cyc_batch_read_block(batch, address, 1 + cyc_random_below(random, 30));
		else if (kind == 1)
			cyc_batch_read_repeated(batch, address, 1 + cyc_random_below(random, 30));
		else if (kind == 2)
			cyc_batch_read(batch, address);
		else
			cyc_batch_write(batch, address, (uint32_t)cyc_random_next(random));
	}
}

static void assert_ran_once_in_order(const struct port *port, const struct cyc_batch *batch)
{
	uint32_t event = 0;

	for (size_t i = 0; i < batch->access_count; i++) {
		const struct cyc_access *access = &batch->accesses[i];

		for (uint32_t word = 0; word < CYC_MAX(access->count, 1U); word++, event++) {
			const uint32_t address =
				access->address + (access->kind == CYC_ACCESS_BLOCK ? 4 * word : 0);

			if (port->events[event].byte != address ||
			    port->events[event].data != access->value ||
			    (access->count && batch->values[access->slot + word] != event))
				ck_abort_msg("word %u of access %zu went wrong", word, i);
		}
	}
	ck_assert_uint_eq(port->event_count, event);
}

START_TEST(every_access_runs_once_and_in_order_whatever_waits)
{
	static const uint32_t percents[] = { 0, 2, 25, 60 };
	struct port *port = new_port(answer_from_model);
	struct cyc_random random = { (uint64_t)_i };
	struct cyc_error err;

	port->wait_percent = percents[_i / 2];
	port->swd.max_bytes = _i % 2 ? CYC_SWD_MIN_BYTES : CYC_SWD_MAX_BYTES;
	for (uint32_t round = 0; round < 20; round++) {
		struct cyc_batch batch = { 0 };

		port->event_count = 0;
		fill_at_random(&batch, &random);
		ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
		assert_ran_once_in_order(port, &batch);
	}
	free(port);
}

START_TEST(a_thousand_samples_take_few_trips_with_a_quarter_of_waits)
{
	struct port *port = new_port(answer_from_model);
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	cyc_batch_read_repeated(&batch, 0xe000101c, 1000);
	ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
	ck_assert_uint_eq(port->shifts, 1);
	port->wait_percent = 25;
	for (uint32_t round = 0; round < 10; round++) {
		port->shifts = port->event_count = 0;
		ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
		assert_ran_once_in_order(port, &batch);
		/* Resuming at each WAIT would take 330. */
		ck_assert_uint_le(port->shifts, 25);
	}
	free(port);
}

START_TEST(an_unmet_wait_ends_its_own_group_only)
{
	struct port *port = new_port(answer_from_model);
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	cyc_batch_wait(&batch, 0x100, UINT32_MAX, UINT32_MAX);
	cyc_batch_write(&batch, 0x200, 1);
	cyc_batch_group(&batch);
	cyc_batch_wait(&batch, 0x100, 0, 0);
	cyc_batch_write(&batch, 0x300, 2);
	ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
	ck_assert_uint_eq(batch.unmet, 1);
	for (uint32_t i = 0; i + 1 < port->event_count; i++)
		ck_assert_uint_eq(port->events[i].byte, 0x100);
	ck_assert_uint_eq(port->events[port->event_count - 1].byte, 0x300);
	free(port);
}

START_TEST(only_harmless_reads_ride_behind_a_wait)
{
	struct port *port = new_port(answer_from_model);
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	cyc_batch_write(&batch, 0x200, 1);
	cyc_batch_wait(&batch, 0x100, 0, 0);

	const uint32_t *value = cyc_batch_read(&batch, _i ? 0xe000edf0 : DCRDR);

	ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
	ck_assert_uint_eq(*value, 2);
	ck_assert_uint_eq(port->shifts, _i ? 2 : 1);
	free(port);
}

START_TEST(a_bus_error_names_its_access_and_is_cleared)
{
	struct port *port = new_port(answer_from_model);
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	port->wait_percent = 25;
	cyc_batch_read(&batch, 0x100);
	cyc_batch_write(&batch, MISSING, 1);
	if (_i)
		cyc_batch_write(&batch, 0x200, 1);
	ck_assert_int_eq(cyc_link_run(&port->swd.adi.link, &batch, &err), CYC_FAULT);
	ck_assert_ptr_nonnull(strstr(err.message, "a write to 0x30000000"));
	ck_assert_uint_eq(batch.completed, 1);
	ck_assert_uint_eq(port->event_count, 2);
	batch.access_count = 1;
	ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
	free(port);
}

START_TEST(endless_waits_end_as_busy)
{
	struct port *port = new_port(answer_from_model);
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	port->wait_percent = 100;
	cyc_batch_read_repeated(&batch, 0x100, 100);
	ck_assert_int_eq(cyc_link_run(&port->swd.adi.link, &batch, &err), CYC_BUSY);
	port->wait_percent = 0;
	ck_assert_ok(cyc_link_run(&port->swd.adi.link, &batch, &err), err);
	assert_ran_once_in_order(port, &batch);
	free(port);
}

CYC_SUITE(swd)
{
	tcase_add_loop_test(tests, real_logs_replay_bit_for_bit, 0, CYC_COUNT(logs));
	tcase_add_test(tests, a_real_overrun_resumes_at_the_refused_write);
	tcase_add_loop_test(tests, every_access_runs_once_and_in_order_whatever_waits, 0, 8);
	tcase_add_test(tests, a_thousand_samples_take_few_trips_with_a_quarter_of_waits);
	tcase_add_test(tests, an_unmet_wait_ends_its_own_group_only);
	tcase_add_loop_test(tests, only_harmless_reads_ride_behind_a_wait, 0, 2);
	tcase_add_loop_test(tests, a_bus_error_names_its_access_and_is_cleared, 0, 2);
	tcase_add_test(tests, endless_waits_end_as_busy);
}
