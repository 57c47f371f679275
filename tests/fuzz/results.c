/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that become results: Ascend readings, SWO captures, recordings and JSON. */
#include "fuzz.h"

#include "ascend/readings.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "measure/replay/decode.h"
#include "report/gate/diff.h"
#include "report/report.h"
#include "result/database.h"
#include "trace/swo.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define STARTED_NS (UINT64_C(1700000000) * CYC_NS_PER_S)
#define CHECKSUM_SIZE 4

static struct cyc_result *new_result(void)
{
	struct cyc_result *result;

	fuzz_must(cyc_result_new(fuzz_image(), NULL, STARTED_NS, &result, &fuzz_err));
	return result;
}

/* A call with its recorded values, its details and its trees; a tree from sampling; and two masked places. */
static void add_explanations(struct cyc_result *result)
{
	const uint32_t pcs[] = { cyc_image_function(fuzz_image(), 3)->address,
				 cyc_image_function(fuzz_image(), 9)->address + 2 };
	const struct cyc_named_value named[] = { { "frame", "const uint8_t *", "0x20000400" },
						 { "bias", "int", NULL },
						 { "motor.torque", NULL, "1.5" } };
	const struct cyc_call_details details = { .knows_parameters = true,
						  .values = named,
						  .value_count = 3,
						  .pcs = { pcs[1], pcs[0] },
						  .depth = 2 };
	const struct cyc_recorded_value values[] = {
		{ "motor.torque", { CYC_VALUE_FLOAT, 32, NULL, 0 }, true, { .real = 1.5 } },
		{ "bias", { CYC_VALUE_SIGNED, 16, NULL, 0 }, false, { 0 } },
	};
	const struct cyc_tree_node nodes[] = {
		{ "step", "control.c", 7, .calls = 1, .self = 300 },
		{ "clamp", "control.c", 3, .inlined = true, .calls = 2, .self = 100 },
		{ "rebuild", .folded = true, .calls = 1, .self = 600 },
	};
	struct cyc_trees followed = { .count = 3 }, sampled = { .count = 90 };

	for (uint32_t i = 0; i < CYC_COUNT(nodes); i++) {
		const uint32_t parent = i ? i - 1 : CYC_NO_NODE;
		const struct cyc_tree_node share = { nodes[i].name, .shared = i > 0, .self = 9.5,
						     .error = 2 };

		for (enum cyc_tree_view view = i == 2 ? CYC_TREE_SLOWEST : 0; view < CYC_TREE_VIEWS; view++)
			fuzz_require(cyc_tree_add_node(&followed.views[view], parent, &nodes[i]) == i &&
				     cyc_tree_add_segment(&followed.views[view], i, (uint64_t)nodes[i].self));
		fuzz_require(cyc_tree_add_node(&sampled.views[CYC_TREE_MEAN], parent, &share) == i);
	}

	const struct cyc_event events[] = {
		{ CYC_EVENT_CALL, 30,
		  .call = { 0,
			    { 1000, 1000, 1000, .caller = pcs[1] },
			    true,
			    pcs[1],
			    { 1, 2 },
			    &details,
			    values,
			    2 } },
		{ CYC_EVENT_TREES, .trees = { 0, &followed } },
		{ CYC_EVENT_TREES, .trees = { 1, &sampled } },
		{ CYC_EVENT_TIMING, .timing = { 2, "flush", CYC_METHOD_HALT, pcs[0], pcs[1], .own = true,
						.place = CYC_PLACE_RAN } },
		{ CYC_EVENT_CALL, 40, .call = { 2, { 602, 602, 610, false } } },
		{ CYC_EVENT_DROP, .drop = { 2, CYC_DROP_UNWATCHED, 1 } },
		{ CYC_EVENT_TIMING,
		  .timing = { 3, "repair", CYC_METHOD_HALT, pcs[1], pcs[1], .place = CYC_PLACE_NEVER_RAN } },
	};

	for (size_t i = 0; i < CYC_COUNT(events); i++)
		fuzz_must(cyc_result_add(result, &events[i], &fuzz_err));
	cyc_trees_release(&followed);
	cyc_trees_release(&sampled);
}

struct cyc_result *fuzz_result(void)
{
	const uint32_t pcs[] = { cyc_image_function(fuzz_image(), 3)->address,
				 cyc_image_function(fuzz_image(), 9)->address + 2, 0x1fff0100 };
	struct cyc_count samples[] = { { pcs[0], 70 }, { pcs[1], 20 }, { pcs[2], 1 } };
	const struct cyc_map by_pc = { samples, .size = 3 }, by_task = { samples, .size = 1 };
	const struct cyc_event events[] = {
		{ CYC_EVENT_SOURCE, .source = { "cmsis-dap:1", "Cortex-M4", NULL } },
		{ CYC_EVENT_CLOCK, .clock = { 16000000, 0.001, CYC_CLOCK_MEASURED } },
		{ CYC_EVENT_TIMING, .timing = { 0, "step", CYC_METHOD_HALT, pcs[0], .calibrated = true } },
		{ CYC_EVENT_CALL, 10, .call = { 0, { 900, 900, 900, false }, true, pcs[1], { 1, 2 } } },
		{ CYC_EVENT_CALL, 20, .call = { 0, { 700, 650, 790, true } } },
		{ CYC_EVENT_DROP, .drop = { 0, CYC_DROP_RESET, 2 } },
		{ CYC_EVENT_TIMING, .timing = { 1, "kernel", CYC_METHOD_READINGS } },
		{ CYC_EVENT_READING, .reading = { 1, "0", 100, 150 } },
		{ CYC_EVENT_READING, .reading = { 1, "1", 110, 190 } },
		{ CYC_EVENT_IRQ, .irq = { 15, "SysTick", CYC_METHOD_TRACE } },
		{ CYC_EVENT_IRQ_FIGURE, .irq_figure = { 15, CYC_IRQ_DURATION, { 40, 40, 40, false } } },
		{ CYC_EVENT_IRQ_FIGURE, .irq_figure = { 15, CYC_IRQ_PERIOD, { 99, 99, 99, false } } },
		{ CYC_EVENT_TASK, .task = { pcs[0], "idle", false } },
		{ CYC_EVENT_SLICE, .slice = { CYC_NS_PER_S, &by_pc, 9, .tasks = &by_task } },
		{ CYC_EVENT_SLICE, CYC_NS_PER_S, .slice = { CYC_NS_PER_S, &by_pc, 30, 1, 1 } },
		{ CYC_EVENT_STACK, .stack = { pcs, 3 } },
		{ CYC_EVENT_STACK, .stack = { pcs + 1, 2 } },
		{ CYC_EVENT_NOTICE, .notice = { CYC_NOTICE_NOTE, "a note" } },
		{ CYC_EVENT_PROGRESS, .progress = { 2 * CYC_NS_PER_S, 32000000, 4, 1000, 1 } },
	};
	struct cyc_result *result = new_result();

	for (size_t i = 0; i < CYC_COUNT(events); i++)
		fuzz_must(cyc_result_add(result, &events[i], &fuzz_err));
	return result;
}

struct cyc_file fuzz_recording(void)
{
	struct cyc_result *result = fuzz_result();
	struct cyc_file file;

	fuzz_must(cyc_result_to_recording(result, &file, &fuzz_err));
	cyc_result_free(result);
	return file;
}

/* Empty if the format has no place for this result. */
static struct cyc_file written(const struct cyc_report *report, const char *name)
{
	const struct cyc_format *format;
	struct cyc_file file = { 0 };
	FILE *out = open_memstream(&file.bytes, &file.size);

	fuzz_require(out);
	fuzz_must(cyc_format_find(name, &format, &fuzz_err));

	const bool took = fuzz_took(cyc_report_write(report, format, out, &fuzz_err));

	fuzz_require(fclose(out) == 0 && (took || !file.size));
	fuzz_require(format->binary || (strlen(file.bytes) == file.size && !strchr(file.bytes, '\033')));
	return file;
}

void fuzz_report(const struct cyc_result *result, size_t choice)
{
	static const char *const formats[] = { "json", "perfetto", "bencher", "text", "csv",  "markdown",
					       "html", "folded",   "pprof",   "gmon", "junit" };
	const size_t json_formats = 3;
	struct cyc_report report = { .result = result, .by = (enum cyc_view)(choice % CYC_VIEW_COUNT) };

	if (!fuzz_took(cyc_view_check(result, report.by, &fuzz_err)))
		report.by = CYC_VIEW_FUNCTION;
	for (size_t i = 0; i < CYC_COUNT(formats); i++) {
		const struct cyc_file file = written(&report, formats[i]);
		json_error_t problem = { 0 };

		if (i < json_formats && file.size) {
			json_t *json = json_loadb(file.bytes, file.size, JSON_DECODE_INT_AS_REAL, &problem);

			if (!json)
				fuzz_fail(__FILE__, __LINE__, formats[i], problem.text);
			json_decref(json);
		}
		free(file.bytes);
	}
}

static bool ascend(struct cyc_file input)
{
	struct cyc_readings readings = { .name = "kernel", .stride = input.size % 7 == 6 ? 2 : 0 };
	struct cyc_result *result = new_result();
	const struct cyc_sink sink = cyc_result_sink(result);
	const bool took = fuzz_took(cyc_readings_read(
				  &readings, fuzz_save("readings", input.bytes, input.size), &fuzz_err)) &&
			  fuzz_took(cyc_readings_emit(&readings, NULL, 50000000, &sink, &fuzz_err));

	if (took) {
		uint64_t told = result->readings.count;

		/* Each pair is a figure or a drop. */
		for (size_t i = 0; i < result->timings.count; i++)
			told += cyc_drops_total(result->timings.items[i].drops);
		fuzz_require(told && told == readings.pairs.count);
		fuzz_report(result, 0);
	}
	cyc_readings_release(&readings);
	cyc_result_free(result);
	return took;
}

static void seed_dumps(void)
{
	const uint64_t words[32] = { 1000, 1500, 500, [16] = 1010, UINT64_MAX };

	fuzz_seed(words, sizeof(words));
}

static void hash_packet(void *context, const struct cyc_itm_packet *packet)
{
	uint64_t *hash = context;

	fuzz_require(packet->kind < CYC_ITM_KIND_COUNT && packet->size <= 6);
	*hash = ((*hash * 31 + packet->kind) * 31 + packet->value) * 31 + packet->offset + packet->suspect;
}

static uint64_t packets_of(struct cyc_file input, const struct cyc_swo_format *format, size_t piece)
{
	struct cyc_swo swo;
	uint64_t hash = 0;

	cyc_swo_init(&swo, format, hash_packet, &hash);
	for (size_t at = 0; at < input.size; at += piece)
		cyc_swo_feed(&swo, (const uint8_t *)input.bytes + at, CYC_MIN(piece, input.size - at));
	cyc_itm_finish(&swo.itm);
	fuzz_require(swo.itm.counts.damaged_bytes + swo.itm.counts.trusted_bytes <= input.size);
	return hash;
}

static bool capture(struct cyc_file input)
{
	const struct cyc_decode_options options = { fuzz_image(), 16000000,
						    .calls = input.size % 2 ? "main" : NULL };
	const uint8_t *bytes = (const uint8_t *)input.bytes;
	struct cyc_result *result = new_result();
	const struct cyc_sink sink = cyc_result_sink(result);
	struct cyc_decode *decode = NULL;

	/* Where the bytes are cut makes no difference. */
	for (int framed = 0; framed < 3; framed++) {
		const struct cyc_swo_format format = { framed == 1, .stream = 1, .in_oflow = framed == 2 };

		fuzz_require(packets_of(input, &format, input.size) == packets_of(input, &format, 3));
	}

	const bool took = fuzz_took(cyc_decode_new(&options, bytes, input.size, &sink, &decode, &fuzz_err)) &&
			  fuzz_took(cyc_decode_feed(decode, bytes, input.size, &fuzz_err)) &&
			  fuzz_took(cyc_decode_finish(decode, &fuzz_err));

	fuzz_require(took || !strstr(fuzz_err.message, "internal error"));
	if (took)
		fuzz_report(result, input.size / 2);
	cyc_decode_free(decode);
	cyc_result_free(result);
	return took;
}

static void seed_captures(void)
{
	/* A sync, a handler's run, a call between two comparators, and two samples; with timestamps. */
	static const uint8_t turn[] = { 0,    0,  0,    0,    0,    0x80, 0x0e, 15,   0x10, 0xc0, 0x85, 1,
					0x0e, 15, 0x20, 0x30, 0x0e, 0,    0x30, 0x20, 0x45, 1,    0xc0, 99,
					0x55, 1,  0xc0, 77,   0x17, 0x40, 2,    0,    8,    0x15, 0 };
	static const char oflow[] =
		CYC_OFLOW_SIGNATURE "\5\1\x17\x40\2\3\x08\x9e\0\5\1\x17\x40\2\3\x08\x9e\0";
	uint8_t raw[8 * sizeof(turn)],
		framed[4 + sizeof(raw) / 14 * CYC_TPIU_FRAME_SIZE] = { 0xff, 0xff, 0xff, 0x7f };

	for (size_t i = 0; i < sizeof(raw); i++)
		raw[i] = turn[i % sizeof(turn)];
	for (size_t i = 0; i < sizeof(raw); i++) {
		uint8_t *frame = framed + 4 + i / 14 * CYC_TPIU_FRAME_SIZE;
		const size_t place = 1 + i % 14;

		frame[0] = 1 << 1 | 1;
		frame[place] = place % 2 ? raw[i] : raw[i] & 0xfe;
		frame[15] |= (uint8_t)(place % 2 ? 0 : (raw[i] & 1) << place / 2);
	}
	fuzz_seed(raw, sizeof(raw));
	fuzz_seed(framed, sizeof(framed));
	fuzz_seed(oflow, sizeof(oflow) - 1);
}

/* Appends a result's records, without their checksum. */
static void put_records(const struct cyc_result *result, enum cyc_encoding encoding, FILE *out)
{
	struct cyc_blob blob;

	fuzz_must(cyc_result_encode(result, encoding, &blob, &fuzz_err));
	fwrite(blob.bytes, 1, blob.size - CHECKSUM_SIZE, out);
	free(blob.bytes);
}

static struct cyc_file records_of(const struct cyc_result *result)
{
	struct cyc_file file = { 0 };
	FILE *out = open_memstream(&file.bytes, &file.size);

	fuzz_require(out);
	put_records(result, CYC_ENCODE_SUMS, out);
	put_records(result, CYC_ENCODE_CALLS, out);
	fuzz_require(fclose(out) == 0);
	return file;
}

/* The checksum is made to fit, as anyone can. */
static int add_records(struct cyc_result *result, struct cyc_file records)
{
	uint8_t *bytes = malloc(records.size + CHECKSUM_SIZE);

	fuzz_require(bytes);
	memcpy(bytes, records.bytes, records.size);
	cyc_put_le32(bytes + records.size, (uint32_t)crc32_z(0, bytes, records.size));

	const int status =
		cyc_result_decode(result, bytes, records.size + CHECKSUM_SIZE, STARTED_NS, &fuzz_err);

	free(bytes);
	return status;
}

static bool slice(struct cyc_file input)
{
	struct cyc_result *first = new_result(), *second = new_result();
	const bool took = fuzz_took(add_records(first, input));

	if (took) {
		/* As when a daemon joins old slices: what was read must be written so that it can be read. */
		const struct cyc_file again = records_of(first);

		fuzz_must(add_records(second, again));
		fuzz_require(second->functions.total == first->functions.total &&
			     second->kept == first->kept && second->stack_count == first->stack_count);
		free(again.bytes);
		fuzz_report(first, input.size);
	}
	cyc_result_free(first);
	cyc_result_free(second);
	return took;
}

static void seed_records(const struct cyc_result *result)
{
	const struct cyc_file records = records_of(result);

	fuzz_seed(records.bytes, records.size);
	free(records.bytes);
}

static void seed_slices(void)
{
	const uint64_t huge = UINT64_C(1) << 61;
	struct cyc_count samples = { cyc_image_function(fuzz_image(), 3)->address, huge };
	const struct cyc_map map = { &samples, .size = 1 };
	const struct cyc_enumerator fault = { UINT64_MAX, "<fault>" };
	const struct cyc_sample_stamp stamps[] = { { 0, 0, 3 }, { huge, huge, 2 } };
	const union cyc_value values[] = { { .integer = -1 }, { .real = -1e308 }, { 0 }, { .real = 1e308 } };
	const struct cyc_event extremes[] = {
		{ CYC_EVENT_CLOCK, .clock = { 1, 1e300, CYC_CLOCK_MEASURED } },
		{ CYC_EVENT_CALL, UINT64_MAX, .call = { 0, { UINT64_MAX, 0, UINT64_MAX, false } } },
		{ CYC_EVENT_READING, .reading = { 1, "", 0, UINT64_MAX } },
		{ CYC_EVENT_SLICE, huge, .slice = { UINT64_MAX, &map, huge, .tasks = &map } },
		{ CYC_EVENT_PROGRESS, .progress = { huge, huge, huge, huge, huge } },
		{ CYC_EVENT_VARIABLE, .variable = { 0, "=mode", { CYC_VALUE_SIGNED, 5, &fault, 1 }, false } },
		{ CYC_EVENT_VARIABLE, .variable = { 1, "torque", { CYC_VALUE_FLOAT, 64, NULL, 0 }, true } },
		{ CYC_EVENT_VALUES, .values = { stamps, values, 2, true, huge } },
	};
	struct cyc_result *result = fuzz_result();

	seed_records(result);
	for (size_t i = 0; i < CYC_COUNT(extremes); i++)
		fuzz_must(cyc_result_add(result, &extremes[i], &fuzz_err));
	seed_records(result);
	cyc_result_free(result);
	result = fuzz_result();
	add_explanations(result);
	seed_records(result);
	cyc_result_free(result);
}

static bool loads(struct cyc_store *store, size_t choice)
{
	struct cyc_result *result = NULL;
	const bool took = fuzz_took(cyc_store_load(store, CYC_RANGE_ALL, NULL, &result, &fuzz_err));

	if (took)
		fuzz_report(result, choice);
	cyc_result_free(result);
	return took;
}

static const struct cyc_file *good_recording(void)
{
	static struct cyc_file file;

	if (!file.bytes)
		file = fuzz_recording();
	return &file;
}

/* The input is a list of bytes to change. SQLite fills a page from both its ends. */
static bool recording_file(struct cyc_file input)
{
	const size_t size = good_recording()->size, page = 4096;
	char *bytes = malloc(size);
	struct cyc_store *store = NULL;

	fuzz_require(bytes);
	memcpy(bytes, good_recording()->bytes, size);
	while (input.size) {
		const size_t start = fuzz_take(&input, 1) * page % size;
		const size_t at = (page + 120 - fuzz_take(&input, 2) % 900) % page;

		bytes[start + at] = (char)fuzz_take(&input, 1);
	}

	const bool took = fuzz_took(cyc_store_from_bytes("recording", bytes, size, &store, &fuzz_err)) &&
			  loads(store, 0);

	cyc_store_close(store);
	free(bytes);
	return took;
}

/* The input is a list of cells to change, in a file that is sound. */
static bool recording_rows(struct cyc_file input)
{
	static const char *const cells[] = {
		"images SET hash",     "images SET size", "images SET data",     "runs SET started_ns",
		"runs SET label",      "runs SET hash",   "runs SET name",       "runs SET offset",
		"runs SET finished",   "slices SET run",  "slices SET begin_ns", "slices SET end_ns",
		"slices SET width_ns", "slices SET data", "calls SET begin_ns",  "calls SET data",
	};
	static const char *const values[] = {
		"?1", "-?1", "?1 * 1e9", "char(?1 & 255, 27, 34)", "zeroblob(?1 % 9)", "substr(?1, 99)"
	};
	struct cyc_store *store;
	bool more = true;

	fuzz_must(cyc_store_open(fuzz_save("rows.cyc", good_recording()->bytes, good_recording()->size),
				 CYC_STORE_READ, &store, &fuzz_err));
	fuzz_must(cyc_db_exec(store, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY", &fuzz_err));
	for (size_t i = 0; input.size && i < 8; i++) {
		const char *cell = cells[fuzz_take(&input, 1) % CYC_COUNT(cells)];
		const char *value = values[fuzz_take(&input, 1) % CYC_COUNT(values)];
		const uint64_t shift = fuzz_take(&input, 1) % 64;
		char sql[100];

		snprintf(sql, sizeof(sql), "UPDATE %s = %s", cell, value);
		fuzz_must(cyc_db_end(store, cyc_db_query(store, sql, "u", fuzz_take(&input, 1) << shift),
				     &fuzz_err));
	}

	const bool took = loads(store, 1);

	/* A daemon's upkeep must get past any damage, and come to an end. */
	for (size_t step = 0; more; step++) {
		fuzz_must(cyc_store_thin(store, 2 * STARTED_NS, UINT64_MAX, &more, &fuzz_err));
		fuzz_require(step < 10);
	}
	cyc_store_close(store);
	return took;
}

static void seed_changes(void)
{
	fuzz_seed_noise(16);
}

static bool compares(const struct cyc_summary *before, const struct cyc_summary *after)
{
	struct cyc_diff diff = { before, after, .gated = true, .limit = 0.05 };
	const bool took = fuzz_took(cyc_diff_compare(&diff, &fuzz_err));
	struct cyc_file text = { 0 };
	FILE *out = open_memstream(&text.bytes, &text.size);

	fuzz_require(out);
	if (took) {
		cyc_diff_write_json(&diff, out);
		fflush(out);

		json_t *json = json_loadb(text.bytes, text.size, JSON_DECODE_INT_AS_REAL, NULL);

		fuzz_require(json);
		json_decref(json);
		for (int markdown = 0; markdown < 2; markdown++)
			fuzz_must(cyc_diff_write_page(&diff, &(struct cyc_page){ out, .markdown = markdown },
						      &fuzz_err));
	}
	fuzz_require(fclose(out) == 0 && !strchr(text.bytes, '\033'));
	free(text.bytes);
	free(diff.changes.items);
	return took;
}

static bool diff(struct cyc_file input)
{
	static struct cyc_summary good;
	struct cyc_summary read;

	if (!good.timings.count) {
		struct cyc_result *result = fuzz_result();
		struct cyc_file file;

		add_explanations(result);
		fuzz_must(cyc_result_to_recording(result, &file, &fuzz_err));
		fuzz_must(cyc_summary_read(fuzz_save("good.cyc", file.bytes, file.size), &good, &fuzz_err));
		free(file.bytes);
		cyc_result_free(result);
	}

	const bool took =
		fuzz_took(cyc_summary_read(fuzz_save("json", input.bytes, input.size), &read, &fuzz_err)) &&
		compares(&good, &read) && compares(&read, &good);

	cyc_summary_release(&read);
	return took;
}

static void seed_json(void)
{
	struct cyc_result *result = fuzz_result();

	for (int explained = 0; explained < 2; explained++) {
		if (explained)
			add_explanations(result);

		const struct cyc_file json = written(&(struct cyc_report){ .result = result }, "json");

		fuzz_seed(json.bytes, json.size);
		free(json.bytes);
	}
	cyc_result_free(result);
}

const struct fuzz_target fuzz_result_targets[] = {
	{ "ascend", ascend, 1000,
	  FUZZ_TEXTS(
		  "[INFO] Observed: 100 250 150\n\033[1mObserved hex: 0x64 0xfa 0x96\nObserved: 7, -1\n",
		  "core,label,before,after\n0,load,100,250\n1,\"a \"\"b\"\"\",\"1,000\",0x500\nTotal,,1,2\n",
		  "Run 3\r\nStart;End;Name\r\n1.234;2 345,00;=x\r\n=\"1700000000000000001\";;y\r\n",
		  "DumpHead: AIV-1,\ndescId is 65577, timeStamp is 9, entry is 4.\n",
		  "[AIC Block 0/2] descId is 1, timeStamp is 5.\ndescId is 2, timeStamp is 8.\n",
		  "0\tk\t1\t2\n1\tk\t9\t3\n"),
	  seed_dumps },
	{ "swo-capture", capture, 400, NULL, seed_captures },
	{ "recording-slice", slice, 1500, NULL, seed_slices },
	{ "recording-file", recording_file, 200, NULL, seed_changes },
	{ "recording-rows", recording_rows, 150, NULL, seed_changes },
	{ "diff", diff, 1000,
	  FUZZ_TEXTS("{\"schema\":1,\"label\":\"\\u001b\",\"timings\":[{\"name\":\"step\",\"count\":2,"
		     "\"mean\":1e308},"
		     "{\"name\":\"\\u001b[2J\",\"count\":1,\"mean\":-1}]}"),
	  seed_json },
	{ 0 },
};
