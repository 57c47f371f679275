/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The OpenOCD back end's addresses and answers; a socket pair stands in for the Tcl port. */
#include "suite.h"

#include "base/clock.h"
#include "probe/openocd/link.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define END "\x1a"

static const struct {
	const char *text;
	const char *host; /* NULL if it is refused */
	uint16_t port;
} addresses[] = {
	{ "", "127.0.0.1", 6666 },
	{ "7000", "127.0.0.1", 7000 },
	{ ":7000", "127.0.0.1", 7000 },
	{ "localhost", "localhost", 6666 },
	{ "127.0.0.1:07000", "127.0.0.1", 7000 },
	{ "[::1]", "::1", 6666 },
	{ "[::1]:65535", "::1", 65535 },
	{ "localhost:", NULL, 0 },
	{ "localhost:0", NULL, 0 },
	{ "localhost:65536", NULL, 0 },
	{ "localhost:66x", NULL, 0 },
	{ "::1", NULL, 0 },
	{ "[::1]7000", NULL, 0 },
	{ "tcp://localhost:6666", NULL, 0 },
};

START_TEST(addresses_are_read_as_typed)
{
	struct cyc_openocd_address address;
	struct cyc_error err;
	const int status = cyc_openocd_parse_address(addresses[_i].text, &address, &err);

	ck_assert_int_eq(status, addresses[_i].host ? 0 : CYC_INVALID);
	if (status)
		return;
	ck_assert_str_eq(address.host, addresses[_i].host);
	ck_assert_uint_eq(address.port, addresses[_i].port);
}

static void fill(struct cyc_batch *batch)
{
	cyc_batch_write(batch, 0x100, 1);
	cyc_batch_wait(batch, 0x104, 1, 1);
	cyc_batch_read_block(batch, 0x200, 2);
	cyc_batch_group(batch);
	cyc_batch_read(batch, 0x300);
}

START_TEST(values_go_to_their_reads)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	fill(&batch);
	ck_assert_ok(cyc_openocd_batch_take(&batch, "ok 1 0xa 0x0 0xffffffff", &err), err);
	ck_assert_uint_eq(batch.values[0], 10);
	ck_assert_uint_eq(batch.values[1], 0);
	ck_assert_uint_eq(batch.values[2], UINT32_MAX);
	ck_assert_uint_eq(batch.unmet, 0);
	ck_assert_ok(cyc_openocd_batch_take(&batch, "ok 0 0x7", &err), err);
	ck_assert_uint_eq(batch.unmet, 1);
	ck_assert_uint_eq(batch.values[2], 7);
}

START_TEST(failures_name_their_access)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	fill(&batch);
	ck_assert_int_eq(cyc_openocd_batch_take(&batch, "fault 2", &err), CYC_FAULT);
	ck_assert_ptr_nonnull(strstr(err.message, "read 0x00000200"));
	ck_assert_uint_eq(batch.completed, 2);
	ck_assert_int_eq(cyc_openocd_batch_take(&batch, "lost 0", &err), CYC_NO_TARGET);
}

static const char *const nonsense[] = {
	"",        "ok",          "ok 1 0xa 0xb", "ok 0 0x1 0x2", "ok 2 0x1", "ok 0 0x100000000",
	"ok 0 -1", "ok 0 failed", "okay 0 0x1",   "fault 4",      "fault",    "lost 1 2",
};

START_TEST(nonsense_is_never_a_value)
{
	struct cyc_batch batch = { 0 };
	struct cyc_error err;

	fill(&batch);
	ck_assert_int_eq(cyc_openocd_batch_take(&batch, nonsense[_i], &err), CYC_GARBLED);
}

START_TEST(the_longest_batch_fits_its_script)
{
	struct cyc_batch batch = { 0 };
	char script[CYC_OPENOCD_MAX_SCRIPT];

	batch.group = CYC_BATCH_MAX_GROUPS - 1;
	for (size_t i = 0; i < CYC_BATCH_MAX_ACCESSES; i++)
		cyc_batch_wait(&batch, UINT32_MAX, UINT32_MAX, UINT32_MAX);
	cyc_openocd_batch_script(&batch, UINT32_MAX, script);
	ck_assert_uint_lt(strlen(script), sizeof(script) - 1);
}

struct pair {
	struct cyc_openocd *openocd;
	int server;
};

static struct pair new_pair(void)
{
	struct pair pair = { .openocd = calloc(1, sizeof(*pair.openocd)) };
	int ends[2];

	ck_assert_ptr_nonnull(pair.openocd);
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	pair.openocd->rpc.socket = ends[0];
	pair.server = ends[1];
	return pair;
}

static void free_pair(struct pair pair)
{
	close(pair.openocd->rpc.socket);
	close(pair.server);
	free(pair.openocd);
}

static void say(struct pair pair, const char *text)
{
	ck_assert_int_eq(write(pair.server, text, strlen(text)), (ssize_t)strlen(text));
}

static int ask(struct pair pair, char **result, struct cyc_error *err)
{
	return cyc_openocd_call(&pair.openocd->rpc, "x", 20 * CYC_NS_PER_MS, result, err);
}

START_TEST(errors_are_told_from_results)
{
	const struct pair pair = new_pair();
	struct cyc_error err;
	char *result;

	say(pair, "cyccnt 1 invalid \033command" END);
	ck_assert_int_eq(ask(pair, &result, &err), CYC_UNSUPPORTED);
	ck_assert_str_eq(err.message, "OpenOCD refused a command: invalid ?command");
	say(pair, "cyccnt 0 1 invalid command" END);
	ck_assert_ok(ask(pair, &result, &err), err);
	ck_assert_str_eq(result, "1 invalid command");
	free_pair(pair);
}

START_TEST(trace_comes_between_answers_and_in_pieces)
{
	const struct pair pair = new_pair();
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	struct cyc_error err;
	char *result;
	size_t size;
	bool lost;

	say(pair, "type target_trace data 01ff\r\n" END "cyccnt 0 done" END "type target_tr");
	ck_assert_ok(ask(pair, &result, &err), err);
	ck_assert_str_eq(result, "done");
	say(pair, "ace data a0\r\n" END "type target_trace data 5");
	ck_assert_ok(cyc_openocd_swo_read(&pair.openocd->link, bytes, sizeof(bytes), &size, &lost, &err),
		     err);
	ck_assert_uint_eq(size, 3);
	ck_assert_mem_eq(bytes, "\x01\xff\xa0", 3);
	ck_assert(!lost);
	say(pair, "\r\n" END);
	ck_assert_ok(cyc_openocd_swo_read(&pair.openocd->link, bytes, sizeof(bytes), &size, &lost, &err),
		     err);
	ck_assert(lost);
	free_pair(pair);
}

static const struct {
	const char *sent;
	bool closes;
	const char *cause;
} losses[] = {
	{ "", false, "does not answer; it may be hung" },
	{ "cyccnt 0 half", false, "does not answer; it may be hung" },
	{ "cyccnt 0 half", true, "has closed the connection" },
	{ "Open On-Chip Debugger\r\n> ", false, "not telnet's 4444" },
};

START_TEST(a_lost_openocd_stays_lost)
{
	const struct pair pair = new_pair();
	struct cyc_error err;
	char *result;

	say(pair, losses[_i].sent);
	if (losses[_i].closes)
		shutdown(pair.server, SHUT_WR);
	ck_assert_int_eq(ask(pair, &result, &err), CYC_NO_PROBE);
	ck_assert_msg(strstr(err.message, losses[_i].cause), "%s", err.message);
	/* A late answer belongs to the earlier command. */
	if (!losses[_i].closes)
		say(pair, "cyccnt 0 late" END);
	ck_assert_int_eq(ask(pair, &result, &err), CYC_NO_PROBE);
	free_pair(pair);
}

CYC_SUITE(openocd)
{
	tcase_add_loop_test(tests, addresses_are_read_as_typed, 0, CYC_COUNT(addresses));
	tcase_add_test(tests, values_go_to_their_reads);
	tcase_add_test(tests, failures_name_their_access);
	tcase_add_loop_test(tests, nonsense_is_never_a_value, 0, CYC_COUNT(nonsense));
	tcase_add_test(tests, the_longest_batch_fits_its_script);
	tcase_add_test(tests, errors_are_told_from_results);
	tcase_add_test(tests, trace_comes_between_answers_and_in_pieces);
	tcase_add_loop_test(tests, a_lost_openocd_stays_lost, 0, CYC_COUNT(losses));
}
