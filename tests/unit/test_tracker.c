/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracker against a plain model of tasks that call, recurse, are switched, interrupted and reset. */
#include "images.h"

#include "base/random.h"
#include "measure/calls/tracker.h"

#define TASKS 3
#define HANDLER TASKS /* one more stack */
#define SITES 3
#define MAX_DEPTH 6
#define ELSEWHERE 0x9000U

struct frame {
	uint32_t site;
	bool is_timed;
	bool has_waited;
	uint64_t own, began;
};

struct model {
	struct cyc_random random;
	struct cyc_tracker tracker;
	struct cyc_call_site sites[SITES];
	struct frame frames[TASKS + 1][MAX_DEPTH];
	uint32_t depths[TASKS + 1];
	uint32_t pcs[TASKS + 1];
	uint32_t running, interrupted;
	uint64_t now;
	const struct frame *returning;
	uint32_t open, returned, reset;
};

static uint32_t sp_of(const struct model *model)
{
	return 0x20010000 + model->running * 0x10000 - model->depths[model->running] * 16;
}

static void finish(void *context, const struct cyc_open_call *call, enum cyc_drop_cause cause)
{
	struct model *model = context;
	const struct frame *frame = model->returning;

	model->open--;
	model->reset += cause == CYC_DROP_RESET;
	if (cause == CYC_DROP_RESET)
		return;
	test_require(cause == CYC_DROP_CAUSE_COUNT, "dropped, cause %d", cause);
	test_require(frame && frame->is_timed && frame->site == call->id, "not the call that returned");
	test_require(frame->has_waited == (call->release != CYC_RELEASE_NONE), "wrong about waiting");
	test_require(call->elapsed.cycles == model->now - frame->began, "wrong elapsed time");
	test_require(frame->has_waited || call->own.cycles == frame->own, "wrong own time");
	model->returning = NULL;
	model->returned++;
}

/* The running context gets to pc. Without does_work, the time is that of others. */
static void stop_at(struct model *model, uint32_t pc, bool does_work, enum cyc_stop_loss loss)
{
	const uint64_t cycles = 1 + cyc_random_below(&model->random, 500);
	const struct cyc_stop stop = {
		.halted = true,
		.pc = pc,
		.sp = sp_of(model),
		.icsr = model->running == HANDLER ? 15 : 0,
		.loss = loss,
		.span = { .cycles = cycles, .resumes = 1 },
		.masked = cyc_tracker_top(&model->tracker, CYC_CALL_HELD),
	};

	for (uint32_t i = 0; does_work && i <= model->depths[model->running] && i < MAX_DEPTH; i++)
		model->frames[model->running][i].own += cycles;
	model->now += cycles;
	model->pcs[model->running] = pc;
	cyc_tracker_take(&model->tracker, &stop);
}

/* All calls of a site return to one place, so only the stack pointer tells them apart. */
static uint32_t return_address(uint32_t site)
{
	return 0x8000 + site * 4;
}

static void enter(struct model *model, uint32_t site)
{
	const uint32_t task = model->running;
	struct frame *frame = &model->frames[task][model->depths[task]];

	stop_at(model, 0x1000 * (site + 1), true, CYC_LOSS_NONE);

	const struct cyc_open_call call = {
		.site = &model->sites[site],
		.id = site,
		.on_process_stack = task != HANDLER,
		.exception = task == HANDLER ? 15 : 0,
		.task = task,
		.start = model->pcs[task],
		.start_sp = sp_of(model),
		.end = return_address(site),
		.end_sp = sp_of(model),
	};

	*frame = (struct frame){ .site = site, .is_timed = true, .began = model->now };
	for (const struct frame *outer = model->frames[task]; outer < frame; outer++)
		frame->is_timed &= outer->site != site;
	test_require(cyc_tracker_is_inside(&model->tracker, &call) != frame->is_timed,
		     "wrong about recursion");
	if (frame->is_timed)
		cyc_tracker_open(&model->tracker, &call);
	model->open += frame->is_timed;
	model->depths[task]++;
	stop_at(model, ELSEWHERE + task * 4, true, CYC_LOSS_NONE);
}

static void leave(struct model *model)
{
	const struct frame *frame = &model->frames[model->running][--model->depths[model->running]];

	model->returning = frame->is_timed ? frame : NULL;
	stop_at(model, return_address(frame->site), true, CYC_LOSS_NONE);
	test_require(!model->returning, "a return was missed");
	stop_at(model, ELSEWHERE + model->running * 4, true, CYC_LOSS_NONE);
}

static void switch_to(struct model *model, uint32_t next, bool waits)
{
	for (uint32_t i = 0; i < model->depths[model->running]; i++)
		model->frames[model->running][i].has_waited |= waits;
	if (waits)
		cyc_tracker_release(&model->tracker, CYC_RELEASE_WAIT, 0);
	else
		cyc_tracker_pause(&model->tracker);
	model->interrupted = model->running;
	model->running = next;
	stop_at(model, model->pcs[next], false, CYC_LOSS_NONE);
}

static void act(struct model *model)
{
	const uint64_t choice = cyc_random_below(&model->random, 100);
	const uint32_t depth = model->depths[model->running];

	if (choice == 0) {
		memset(model->depths, 0, sizeof(model->depths));
		model->running = 0;
		stop_at(model, ELSEWHERE, false, CYC_LOSS_RESET);
		test_require(!model->open, "a call outlived a reset");
	} else if (choice < 35 && depth < MAX_DEPTH) {
		enter(model, (uint32_t)cyc_random_below(&model->random, SITES));
	} else if (choice < 75 && depth) {
		leave(model);
	} else if (model->running != HANDLER) {
		const uint32_t next = (uint32_t)cyc_random_below(&model->random, TASKS + 1);

		switch_to(model, next, next != HANDLER && choice % 4 == 0);
	} else if (!depth) {
		switch_to(model, model->interrupted, false);
	}
}

START_TEST(every_call_ends_at_its_own_return_with_its_own_time)
{
	struct model model = { .random = { (uint64_t)_i + 1 } };

	model.tracker = (struct cyc_tracker){ .finish = finish, .context = &model };
	for (size_t i = 0; i < SITES; i++)
		model.sites[i].may_recurse = true;
	for (uint32_t i = 0; i <= TASKS; i++)
		model.pcs[i] = ELSEWHERE + i * 4;
	for (int i = 0; i < 20000; i++)
		act(&model);
	ck_assert_uint_eq(model.tracker.count, model.open);
	ck_assert_uint_gt(model.returned, 1000);
	ck_assert_uint_gt(model.reset, 10);
}
END_TEST

CYC_SUITE(tracker)
{
	tcase_add_loop_test(tests, every_call_ends_at_its_own_return_with_its_own_time, 0, 5);
}
