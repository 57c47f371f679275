/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/sample/task_load.h"

#include "firmware/vectors.h"

#define HANDLER_KEY (UINT64_C(1) << 32)
#define MAX_PAIRS 32
/* A pair takes this many reads' worth of the wire, and the pairs get half of it. */
#define PAIR_COST 6

int cyc_task_load_find(const struct cyc_request *request, struct cyc_image *image, uint32_t core,
		       struct cyc_rtos *rtos, struct cyc_error *err)
{
	const int status = cyc_rtos_find(image, request->task_var, core, rtos, err);

	if (status && !image)
		cyc_error_append(err, "; name it with -e");
	else if (status == CYC_UNSUPPORTED)
		cyc_error_append(err, "; name the variable that holds the current task with --task-var");
	return status ? (err->status = CYC_INVALID) : 0;
}

/* The variable is always read before its ICSR. A task then loses that lag at its start and wins it back at
 * its end. A read after ICSR would not even out: it would hand the end of a task to the next one only where
 * the handler between them is short. */
static size_t fill(void *context, struct cyc_batch *batch, size_t samples, size_t room)
{
	const struct cyc_task_load *load = context;
	const size_t pairs = CYC_MIN(CYC_MIN(samples, MAX_PAIRS), CYC_MAX(room / 2 / PAIR_COST, 2));

	for (size_t i = 0; i < pairs; i++) {
		cyc_batch_read(batch, load->tasks.address);
		cyc_batch_read(batch, ICSR);
	}
	return room / 2;
}

static int take(void *context, const uint32_t *values, size_t count, struct cyc_error *err)
{
	struct cyc_task_load *load = context;

	for (size_t i = 1; i < count; i += 2) {
		const uint32_t value = cyc_tasks_value(&load->tasks, values[i - 1]);
		const uint32_t exception = ICSR_VECTACTIVE(values[i]);
		const bool is_handler =
			exception && !(exception == CYC_EXCEPTION_PENDSV && load->tasks.rtos.idles_in_pendsv);

		if (!cyc_map_add(&load->seen, is_handler ? HANDLER_KEY | exception : value, 1))
			return cyc_fail_memory(err);
	}
	return 0;
}

static void declare(void *context, const struct cyc_task_event *task)
{
	cyc_job_emit(context, (struct cyc_event){ .kind = CYC_EVENT_TASK, .task = *task });
}

int cyc_task_load_start(struct cyc_task_load *load, struct cyc_job *job, struct cyc_sampler *sampler,
			struct cyc_error *err)
{
	struct cyc_rtos *rtos = &load->tasks.rtos;

	if (cyc_task_load_find(&job->request, job->image, job->target->link->info.core, rtos, err))
		return CYC_INVALID;
	if (cyc_target_need_memory(job->target, err))
		return err->status;
	load->job = job;
	if (rtos->name && !rtos->has_names)
		cyc_job_notice(job, CYC_NOTICE_NOTE,
			       "tasks are shown by their variable or address, since the ELF does not "
			       "describe their names; "
			       "build %s with -g and with task names turned on",
			       rtos->name);
	sampler->extra = (struct cyc_sampler_extra){ .fill = fill, .take = take, .context = load };
	return cyc_tasks_start(&load->tasks, job->target, job->image, declare, job, err);
}

int cyc_task_load_follow(struct cyc_task_load *load, struct cyc_sampler *sampler, struct cyc_error *err)
{
	if (!load->tasks.rtos.current.pointer_count)
		return 0;

	const int status = cyc_stream_drain(sampler->stream, err);

	return status ? status : cyc_tasks_follow(&load->tasks, err);
}

static uint64_t identify_handler(struct cyc_task_load *load, uint64_t key)
{
	if (!cyc_map_get(&load->declared_handlers, key)) {
		struct cyc_vectors vectors;
		struct cyc_label spare;

		/* Without the table, it goes by its number. */
		cyc_vectors_read(load->job->target, &vectors, &(struct cyc_error){ 0 });

		const char *name = cyc_vectors_name(&vectors, load->job->image, (uint32_t)key, &spare);

		declare(load->job, &(struct cyc_task_event){ .id = key, .name = name, .is_handler = true });
		cyc_map_add(&load->declared_handlers, key, 1);
	}
	return key;
}

const struct cyc_map *cyc_task_load_close_slice(struct cyc_task_load *load)
{
	cyc_map_clear(&load->by_id);
	for (size_t i = 0; i < load->seen.size; i++) {
		const struct cyc_count *seen = &load->seen.entries[i];
		const uint64_t id = seen->key & HANDLER_KEY
					    ? identify_handler(load, seen->key)
					    : cyc_tasks_identify(&load->tasks, (uint32_t)seen->key);

		/* A slice that lacks one task would inflate the others. */
		if (!cyc_map_add(&load->by_id, id, seen->count)) {
			cyc_map_clear(&load->by_id);
			break;
		}
	}
	cyc_map_clear(&load->seen);
	return &load->by_id;
}

void cyc_task_load_release(struct cyc_task_load *load)
{
	cyc_map_release(&load->seen);
	cyc_map_release(&load->by_id);
	cyc_map_release(&load->declared_handlers);
	cyc_tasks_release(&load->tasks);
}
