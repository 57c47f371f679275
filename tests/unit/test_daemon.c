/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/random.h"
#include "daemon/figures.h"
#include "job/request_json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int read_config(const char *text, struct cyc_config *config, struct cyc_error *err)
{
	char path[] = "/tmp/cyccnt-test-XXXXXX";
	const int fd = mkstemp(path);

	ck_assert_int_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
	close(fd);

	const int status = cyc_config_read(path, config, err);

	unlink(path);
	return status;
}

static const char *const spellings[] = {
	"[daemon]\nlisten = 127.0.0.1:99\ndata_dir = /a b#c\nretention = 2d\n[board motor]\nprobe = "
	"cmsis-dap:E6\n"
	"rate = 2000\nmeasure = step, ns::f(int, char)\nbudget = step:max<=50us\nallow_halt = yes\n",

	"\xef\xbb\xbf[DAEMON]\r\nListen=LOCALHOST:99\r\nDATA_DIR=/a b#c\r\nRetention=2D\r\n\r\n[Board "
	"motor]\r\n"
	"PROBE=CMSIS-DAP:E6\r\nRATE=2KHZ\r\nMEASURE=step,ns::f(int, "
	"char),\r\nBUDGET=step:max<=50us\r\nALLOW_HALT=YES",

	"[daemon] ; ours\n\tlisten\t=\t'99'\t# it's here\n\tdata-dir = \"/a b#c\"; there\n\tretention: 48 h\n"
	"# next\n[ board \"motor\" ]\n  probe = \"cmsis-dap:E6\"\n  rate = 2k ; fast\n"
	"  budget = 'step:max<=50us'\n  measure = \"ns::f(int, char)\", \"step\"\n  allow-halt = \"on\"\n",
};

START_TEST(a_file_means_the_same_however_it_is_typed)
{
	struct cyc_config config;
	struct cyc_error err;

	ck_assert_ok(read_config(spellings[_i], &config, &err), err);

	const struct cyc_board_config *board = config.boards.items[0];

	ck_assert_str_eq(cyc_address_format(&config.listen).text, "127.0.0.1:99");
	ck_assert_str_eq(config.data_dir, "/a b#c");
	ck_assert_uint_eq(config.retention_ns, 172800 * CYC_NS_PER_S);
	ck_assert_str_eq(board->name, "motor");
	ck_assert(board->probe.kind == CYC_PROBE_CMSIS_DAP && board->allow_halt);
	ck_assert_str_eq(board->probe.id, "E6");
	ck_assert_uint_eq(board->rate_hz, 2000);
	ck_assert_uint_eq(board->timed_count, 2);
	ck_assert_str_eq(board->timed[0].what, "step");
	ck_assert(board->timed[0].budget == 50000 && board->timed[0].budget_in_ns);
	ck_assert_str_eq(board->timed[1].what, "ns::f(int, char)");
	cyc_config_release(&config);
}
END_TEST

static const char *const mistakes[][2] = {
	{ "[board a]\n\nalow_halt = no", ":3: unknown key 'alow_halt'; did you mean 'allow_halt'?" },
	{ "[board a]\nfirmware = x", ":2: unknown key 'firmware'; the keys here are probe, " },
	{ "[board a]\nlisten = 1", ":2: 'listen' belongs under [daemon]" },
	{ "rate = 1", ":1: 'rate' must be under" },
	{ "[board a]\nrate = 1\nrate = 2", ":3: 'rate' is set on line 2 already" },
	{ "[board a]\nrate =", ":2: rate: it has no value" },
	{ "[board a]\nrate 5", ":2: 'rate 5' is neither" },
	{ "[board a]\nallow_halt = maybe", ":2: allow_halt: 'maybe'" },
	{ "[board a]\nbudget = f:p99<=5", ":2: budget: the daemon judges each call" },
	{ "[board a]\nmethod = halt", ":1: board a: 'method = halt' needs" },
	{ "[board a]\n[board A]", ":2: board A is on line 1 already" },
	{ "[board ../a]", ":1: a board's name" },
	{ "[board]", ":1: a board's name" },
	{ "[boards a]", ":1: unknown section" },
	{ "[board a", ":1: a heading ends" },
	{ "[board a]\n[board b]", ":1: board a: with several boards" },
	{ "[board a]\nusb_path = 1-2\n[board b]\nusb_path = 1-2", ":3: board b: board a has this probe" },
	{ "[daemon]\nretention = 7", ":2: retention: '7' must be" },
	{ "[daemon]\nlisten = lab:80", ":2: listen: 'lab:80' is not an address" },
	{ "[daemon]\nlisten = 0.0.0.0\n[board a]", "needs a token_file" },
	{ "[daemon]", "there is no board" },
};

START_TEST(a_mistake_names_its_line)
{
	struct cyc_config config;
	struct cyc_error err;

	ck_assert_int_eq(read_config(mistakes[_i][0], &config, &err), CYC_INVALID);
	ck_assert_msg(strstr(err.message, mistakes[_i][1]), "%s", err.message);
	cyc_config_release(&config);
}
END_TEST

START_TEST(a_mangled_file_is_read_or_refused)
{
	static const char marks[] = "[]=:;#\"',<>() \n\xe2";
	struct cyc_random random = { 1 };

	for (size_t round = 0; round < 600; round++) {
		char *text = strdup(spellings[round % CYC_COUNT(spellings)]);
		struct cyc_config config;
		struct cyc_error err;

		for (size_t i = 0; i < 3; i++)
			text[cyc_random_below(&random, strlen(text))] =
				marks[cyc_random_below(&random, strlen(marks))];

		const int status = read_config(text, &config, &err);

		ck_assert(status ? status == CYC_INVALID && *err.message : config.boards.count == 1);
		cyc_config_release(&config);
		free(text);
	}
}
END_TEST

START_TEST(a_request_survives_json)
{
	struct cyc_request request = cyc_request_make(CYC_JOB_MEASURE);
	struct cyc_request back;
	struct cyc_error err;
	json_t *json;

	request.what[request.what_count++] = "a.c:1..a.c:2";
	request.method = CYC_METHOD_HALT;
	request.count = 7;
	request.timeout_ns = 0;
	request.duration_ns = 1234567891;
	request.measure.mask_irq = true;
	ck_assert_ok(cyc_request_to_json(&request, &json, &err), err);
	ck_assert_ok(cyc_request_from_json(json, &back, &err), err);
	ck_assert(back.kind == CYC_JOB_MEASURE && back.method == CYC_METHOD_HALT && back.measure.mask_irq &&
		  !back.reset);
	ck_assert(back.count == 7 && back.timeout_ns == 0 && back.duration_ns == 1234567891);
	ck_assert_str_eq(back.what[0], "a.c:1..a.c:2");
	json_decref(json);
}
END_TEST

static const char *const bad_requests[][2] = {
	{ "{}", "\"kind\"" },
	{ "{\"kind\": \"measure\"}", "name a function" },
	{ "{\"kind\": \"sample\", \"seconds\": -1}", "\"seconds\": must be a number" },
	{ "{\"kind\": \"sample\", \"seconds\": \"1\"}", "\"seconds\": must be a number" },
	{ "{\"kind\": \"sample\", \"rate_hz\": 1.5}", "whole number" },
	{ "{\"kind\": \"sample\", \"rate_hz\": 1e30}", "whole number" },
	{ "{\"kind\": \"sample\", \"force\": 1}", "true or false" },
	{ "{\"kind\": \"sample\", \"image_checked\": true}", "unknown key" },
	{ "{\"kind\": \"measure\", \"what\": \"f\"}", "array of names" },
	{ "{\"kind\": \"measure\", \"what\": [1]}", "array of names" },
	{ "{\"kind\": \"measure\", \"method\": \"readings\"}", "\"method\"" },
};

START_TEST(a_bad_request_names_its_key)
{
	json_t *json = json_loads(bad_requests[_i][0], 0, NULL);
	struct cyc_request request;
	struct cyc_error err;

	ck_assert_int_eq(cyc_request_from_json(json, &request, &err), CYC_INVALID);
	ck_assert_msg(strstr(err.message, bad_requests[_i][1]), "%s", err.message);
	json_decref(json);
}
END_TEST

static char *metrics_of(const struct cyc_figures *figures)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	cyc_metrics_write(figures, 1, false, out);
	fclose(out);
	return text;
}

START_TEST(calls_fill_buckets_and_only_sure_ones_break_a_budget)
{
	static const struct cyc_call calls[] = {
		{ .cycles = 16, .low = 16, .high = 16 },
		{ .cycles = 17, .low = 17, .high = 17 },
		{ .cycles = 120, .low = 90, .high = 150 },
		{ .cycles = UINT64_C(1) << 40, .low = 101, .high = UINT64_C(1) << 40 }
	};
	static struct cyc_figures figures = { .name = "b" };
	char name[] = "f\"\\\n";
	const struct cyc_board_config config = { .timed = { { name, 100, false } }, .timed_count = 1 };

	cyc_figures_configure(&figures, &config);
	for (size_t i = 0; i < CYC_COUNT(calls); i++)
		cyc_figures_add(&figures, NULL, NULL,
				&(struct cyc_event){ .kind = CYC_EVENT_CALL, .call = { .call = calls[i] } });

	char *text = metrics_of(&figures);

#define LABELS "{board=\"b\",function=\"f\\\"\\\\ ...0\""
	ck_assert_ptr_nonnull(strstr(text, "_bucket" LABELS ",le=\"16\"} 1\n"));
	ck_assert_ptr_nonnull(strstr(text, "_bucket" LABELS ",le=\"32\"} 2\n"));
	ck_assert_ptr_nonnull(strstr(text, "_bucket" LABELS ",le=\"1073741824\"} 3\n"));
	ck_assert_ptr_nonnull(strstr(text, "_bucket" LABELS ",le=\"+Inf\"} 4\n"));
	ck_assert_ptr_nonnull(strstr(text, "over_budget_total" LABELS "} 1\n"));
	free(text);
}
END_TEST

START_TEST(function_labels_are_bounded_and_lose_no_sample)
{
	static struct cyc_figures figures;
	struct cyc_labels labels = { 0 };
	struct cyc_map pcs = { 0 };
	struct cyc_image *image;
	struct cyc_error err;

	ck_assert_ok(cyc_image_open("demo/demo.elf", 0, &image, &err), err);

	const size_t count = cyc_image_info(image)->function_count;

	ck_assert_uint_gt(count, CYC_MAX_FUNCTION_LABELS);
	for (size_t i = 0; i < count; i++)
		ck_assert(cyc_map_add(&pcs, cyc_image_function(image, i)->address, 100));
	cyc_figures_add(&figures, &labels, image,
			&(struct cyc_event){ .kind = CYC_EVENT_SLICE, .slice = { .pcs = &pcs } });
	ck_assert_uint_eq(figures.function_count, CYC_MAX_FUNCTION_LABELS);
	ck_assert_uint_eq(figures.other_samples, 100 * (count - CYC_MAX_FUNCTION_LABELS));
	cyc_labels_release(&labels);
	cyc_map_release(&pcs);
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(daemon)
{
	tcase_add_loop_test(tests, a_file_means_the_same_however_it_is_typed, 0, CYC_COUNT(spellings));
	tcase_add_loop_test(tests, a_mistake_names_its_line, 0, CYC_COUNT(mistakes));
	tcase_add_test(tests, a_mangled_file_is_read_or_refused);
	tcase_add_test(tests, a_request_survives_json);
	tcase_add_loop_test(tests, a_bad_request_names_its_key, 0, CYC_COUNT(bad_requests));
	tcase_add_test(tests, calls_fill_buckets_and_only_sure_ones_break_a_budget);
	tcase_add_test(tests, function_labels_are_bounded_and_lose_no_sample);
}
