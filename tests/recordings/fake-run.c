/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records a made-up run, so that tests and benchmarks know every figure that a report must show.
 *
 * Usage: fake-run OUT.cyc [IMAGE.elf] < SCRIPT
 *
 * Each line is a verb and its words, parted by '|'. PLACE is an address, a function, or FUNCTION|OFFSET.
 *   clock|HZ   timing|NAME   irq|EXCEPTION|NAME   halts|COUNT|NS   note|TEXT   incomplete|TEXT
 *   call|CYCLES[|LOW|HIGH]   interrupted|CYCLES   figure|SERIES|CYCLES   drop|CAUSE   stack|PLACE...
 *   pc|COUNT|PLACE   asleep|COUNT   task|COUNT|NAME   slice (ends one)
 *   random|SLICES|SAMPLES|CALLS   so many of each in a slice, over all functions
 *   step|SECONDS   the length of a slice (1)   pause|SECONDS   time in which nothing is sampled
 *   daemon   as the first line: append to a store, and thin it as time passes */
#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "result/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STARTED_NS (UINT64_C(1700000000) * CYC_NS_PER_S)
#define WEEK_NS (UINT64_C(7) * 24 * 3600 * CYC_NS_PER_S)
#define WORDS_MAX 16

struct run {
	struct cyc_image *image;
	struct cyc_store *store;
	struct cyc_recorder *recorder;
	bool daemon;
	uint64_t now_ns;
	uint64_t step_ns;
	uint32_t timings;
	uint32_t exception;
	struct cyc_map pcs;
	struct cyc_map tasks;
	uint64_t asleep;
	struct cyc_random random;
	struct cyc_error err;
};

static void must(const struct run *run, int status)
{
	if (!status)
		return;
	fprintf(stderr, "fake-run: %s\n", run->err.message);
	exit(EXIT_FAILURE);
}

static void emit(struct run *run, struct cyc_event event)
{
	const struct cyc_sink sink = cyc_recorder_sink(run->recorder);

	event.at_ns = run->now_ns;
	must(run, cyc_sink_emit(&sink, &event, &run->err));
}

static uint64_t number(const char *word)
{
	return word ? strtoull(word, NULL, 0) : 0;
}

static uint32_t place(const struct run *run, const char *word)
{
	for (size_t i = 0; run->image && i < cyc_image_info(run->image)->function_count; i++)
		if (strcmp(cyc_image_function(run->image, i)->name, word) == 0)
			return cyc_image_function(run->image, i)->address;
	return (uint32_t)number(word);
}

static void call(struct run *run, struct cyc_call figure)
{
	emit(run, (struct cyc_event){ .kind = CYC_EVENT_CALL, .call = { run->timings - 1, figure } });
}

static void end_slice(struct run *run)
{
	const struct cyc_slice_event slice = {
		.ns = run->step_ns, .pcs = &run->pcs, .asleep = run->asleep, .tasks = &run->tasks
	};
	bool more = run->daemon && run->now_ns % (60 * CYC_NS_PER_S) == 0;

	emit(run, (struct cyc_event){ .kind = CYC_EVENT_SLICE, .slice = slice });
	run->now_ns += run->step_ns;
	emit(run, (struct cyc_event){ .kind = CYC_EVENT_PROGRESS, .progress.ns = run->step_ns });
	cyc_map_clear(&run->pcs);
	cyc_map_clear(&run->tasks);
	run->asleep = 0;
	while (more)
		must(run, cyc_store_thin(run->store, STARTED_NS + run->now_ns, WEEK_NS, &more, &run->err));
}

static void random_slice(struct run *run, uint64_t samples, uint64_t calls)
{
	for (uint64_t i = 0; i < samples; i++) {
		const struct cyc_function *function = cyc_image_function(
			run->image,
			cyc_random_below(&run->random, cyc_image_info(run->image)->function_count));

		cyc_map_add(&run->pcs,
			    function->address + 2 * cyc_random_below(&run->random, function->size / 2), 1);
	}
	for (uint64_t i = 0; i < calls; i++) {
		const uint64_t cycles = 1000 + cyc_random_below(&run->random, 9000);

		call(run,
		     (struct cyc_call){
			     .cycles = cycles, .low = cycles, .high = cycles, .interrupted = i % 10 == 0 });
	}
	end_slice(run);
}

static bool obey_timing(struct run *run, const char *verb, char **words)
{
	const uint64_t a = number(words[0]);
	const uint64_t b = number(words[1]);

	if (strcmp(verb, "timing") == 0)
		emit(run, (struct cyc_event){ .kind = CYC_EVENT_TIMING,
					      .timing = { run->timings++, words[0], CYC_METHOD_HALT } });
	else if (strcmp(verb, "call") == 0 || strcmp(verb, "interrupted") == 0)
		call(run, (struct cyc_call){ .cycles = a,
					     .low = b ? b : a,
					     .high = b ? number(words[2]) : a,
					     .interrupted = *verb == 'i' });
	else if (strcmp(verb, "drop") == 0)
		emit(run, (struct cyc_event){ .kind = CYC_EVENT_DROP,
					      .drop = { run->timings - 1, (enum cyc_drop_cause)a, 1 } });
	else if (strcmp(verb, "irq") == 0)
		emit(run, (struct cyc_event){
				  .kind = CYC_EVENT_IRQ,
				  .irq = { run->exception = (uint32_t)a, words[1], CYC_METHOD_TRACE } });
	else if (strcmp(verb, "figure") == 0)
		emit(run, (struct cyc_event){
				  .kind = CYC_EVENT_IRQ_FIGURE,
				  .irq_figure = { run->exception, (enum cyc_irq_series)a, { b, b, b } } });
	else
		return false;
	return true;
}

static bool obey_profile(struct run *run, const char *verb, char **words)
{
	uint32_t pcs[WORDS_MAX];
	size_t depth = 0;

	if (strcmp(verb, "pc") == 0 && words[1]) {
		cyc_map_add(&run->pcs, place(run, words[1]) + number(words[2]), number(words[0]));
	} else if (strcmp(verb, "asleep") == 0) {
		run->asleep = number(words[0]);
	} else if (strcmp(verb, "task") == 0 && words[1]) {
		emit(run, (struct cyc_event){ .kind = CYC_EVENT_TASK,
					      .task = { cyc_text_hash(words[1]), words[1] } });
		cyc_map_add(&run->tasks, cyc_text_hash(words[1]), number(words[0]));
	} else if (strcmp(verb, "stack") == 0) {
		for (; words[depth]; depth++)
			pcs[depth] = place(run, words[depth]);
		emit(run, (struct cyc_event){ .kind = CYC_EVENT_STACK, .stack = { pcs, depth } });
	} else if (strcmp(verb, "step") == 0) {
		run->step_ns = number(words[0]) * CYC_NS_PER_S;
	} else if (strcmp(verb, "slice") == 0) {
		end_slice(run);
	} else if (strcmp(verb, "pause") == 0) {
		run->now_ns += number(words[0]) * CYC_NS_PER_S;
	} else if (strcmp(verb, "random") == 0) {
		for (uint64_t left = number(words[0]); left; left--)
			random_slice(run, number(words[1]), number(words[2]));
	} else {
		return false;
	}
	return true;
}

static void obey(struct run *run, char *line)
{
	const char *verb = strsep(&line, "|\n");
	char *words[WORDS_MAX + 1] = { 0 };

	for (size_t i = 0; i < WORDS_MAX && line && *line; i++)
		words[i] = strsep(&line, "|\n");
	if (strcmp(verb, "clock") == 0)
		emit(run, (struct cyc_event){ .kind = CYC_EVENT_CLOCK,
					      .clock = { number(words[0]), 0, CYC_CLOCK_GIVEN } });
	else if (strcmp(verb, "halts") == 0)
		emit(run, (struct cyc_event){
				  .kind = CYC_EVENT_PROGRESS,
				  .progress = { .halts = number(words[0]), .halted_ns = number(words[1]) } });
	else if (strcmp(verb, "note") == 0 || strcmp(verb, "incomplete") == 0)
		emit(run,
		     (struct cyc_event){ .kind = CYC_EVENT_NOTICE,
					 .notice = { *verb == 'n' ? CYC_NOTICE_NOTE : CYC_NOTICE_INCOMPLETE,
						     words[0] } });
	else if (!obey_timing(run, verb, words) && !obey_profile(run, verb, words) &&
		 strcmp(verb, "daemon") != 0)
		must(run, cyc_fail(&run->err, CYC_INVALID, "unknown verb '%s'", verb));
}

int main(int argc, char **argv)
{
	struct run run = { .step_ns = CYC_NS_PER_S };
	char line[1024];

	if (argc < 2 || !fgets(line, sizeof(line), stdin))
		return EXIT_FAILURE;
	run.daemon = strcmp(line, "daemon\n") == 0;
	if (argc > 2)
		must(&run, cyc_image_open(argv[2], 0, &run.image, &run.err));
	must(&run, run.daemon ? cyc_store_open(argv[1], CYC_STORE_APPEND, &run.store, &run.err)
			      : cyc_store_new(&run.store, &run.err));
	must(&run,
	     cyc_recorder_new(run.store, run.image, NULL, STARTED_NS, !run.daemon, &run.recorder, &run.err));
	if (!run.daemon)
		must(&run, cyc_store_move(run.store, argv[1], &run.err));
	do
		obey(&run, line);
	while (fgets(line, sizeof(line), stdin));
	must(&run, cyc_recorder_finish(run.recorder, &run.err));
	cyc_recorder_free(run.recorder);
	cyc_store_close(run.store);
	cyc_image_unref(run.image);
	cyc_map_release(&run.pcs);
	cyc_map_release(&run.tasks);
	return EXIT_SUCCESS;
}
