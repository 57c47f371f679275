/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/rtos.h"

#include "base/array.h"
#include "firmware/variables.h"

#include <stdio.h>
#include <string.h>

/* A # stands for the number of the core. */
struct kernel {
	const char *name;
	const char *current;
	const char *typed; /* a pointer of the task's own type, if current is not one */
	bool idles_in_pendsv;
	bool is_pointer_array; /* so its layout is known without debug information */
};

/* The first row that resolves is taken. */
static const struct kernel kernels[] = {
	{ .name = "FreeRTOS", .current = "pxCurrentTCBs[#]", .is_pointer_array = true },
	{ .name = "FreeRTOS", .current = "pxCurrentTCB" },
	{ .name = "Zephyr", .current = "_kernel.cpus[#].current" },
	{ .name = "Zephyr", .current = "_kernel.current" },
	{ .name = "ThreadX", .current = "_tx_thread_current_ptr", .idles_in_pendsv = true },
	{ .name = "ChibiOS", .current = "ch#.rlist.current" },
	{ .name = "ChibiOS", .current = "ch.rlist.current" },
	{ .name = "ChibiOS", .current = "nil.current" },
	{ .name = "RTX5", .current = "osRtxInfo.thread.run.curr" },
	/* g_running_tasks itself is valid only in handlers. */
	{ .name = "NuttX", .current = "g_assignedtasks[#].head", .typed = "g_running_tasks[0]" },
	{ .name = "NuttX", .current = "g_assignedtasks[#]" },
	{ .name = "NuttX", .current = "g_readytorun.head", .typed = "g_running_tasks[0]" },
};

static void find_names(struct cyc_image *image, const char *pointer, struct cyc_rtos *rtos)
{
	/* FreeRTOS; ThreadX; uC/OS; all others. */
	static const char *const members[] = { "pcTaskName", "tx_thread_name", "NamePtr", "name" };

	for (size_t i = 0; i < CYC_COUNT(members) && !rtos->has_names; i++) {
		char expression[CYC_EXPRESSION_MAX + 32];
		struct cyc_variable name;
		struct cyc_error ignored;

		snprintf(expression, sizeof(expression), "%s->%s", pointer, members[i]);
		if (cyc_variable_locate(image, expression, &name, &ignored) ||
		    name.pointer_count != rtos->current.pointer_count + 1 ||
		    (name.is_scalar && name.type.kind != CYC_VALUE_POINTER))
			continue;
		rtos->has_names = true;
		rtos->name_is_pointer = name.is_scalar;
		rtos->name_offset = name.offsets[name.pointer_count - 1];
		rtos->name_size = name.size;
	}
}

static int use_variable(struct cyc_image *image, const char *expression, const char *typed,
			struct cyc_rtos *rtos, struct cyc_error *err)
{
	const struct cyc_variable *current = &rtos->current;

	if (cyc_variable_resolve(image, expression, &rtos->current, err) ||
	    cyc_variable_check(current, expression, err))
		return CYC_INVALID;

	const uint32_t place =
		current->pointer_count ? current->offsets[current->pointer_count - 1] : current->address;

	if (current->type.kind == CYC_VALUE_FLOAT || cyc_variable_words(current, place) > 1)
		return cyc_fail(err, CYC_INVALID,
				"'%s' cannot identify a task; that needs an aligned pointer, or an integer "
				"of up to 32 bits",
				expression);
	find_names(image, typed ? typed : expression, rtos);
	return 0;
}

/* Gives CYC_UNSUPPORTED, and no message, if the image lacks the kernel's symbol. */
static int try_kernel(struct cyc_image *image, const struct kernel *kernel, uint32_t core,
		      struct cyc_rtos *rtos, struct cyc_error *err)
{
	const char *mark = strchr(kernel->current, '#');
	const size_t file_count = cyc_image_info(image)->file_count;
	char expression[64], symbol[64], own[CYC_EXPRESSION_MAX + 1];
	uint32_t address, size;

	if (mark)
		snprintf(expression, sizeof(expression), "%.*s%u%s", (int)(mark - kernel->current),
			 kernel->current, core, mark + 1);
	else
		snprintf(expression, sizeof(expression), "%s", kernel->current);
	snprintf(symbol, sizeof(symbol), "%.*s", (int)strcspn(expression, ".["), expression);
	*rtos = (struct cyc_rtos){ .idles_in_pendsv = kernel->idles_in_pendsv };
	if (!cyc_image_variable(image, symbol, &address, &size))
		return CYC_UNSUPPORTED;
	rtos->name = kernel->name;
	/* A bootloader may have a kernel too, but it is the application's that runs. */
	snprintf(own, sizeof(own), "%s:%s", cyc_image_file(image, file_count - 1)->name, expression);
	if ((file_count > 1 && !use_variable(image, own, kernel->typed, rtos, err)) ||
	    !use_variable(image, expression, kernel->typed, rtos, err))
		return 0;
	if (!kernel->is_pointer_array || size / 4 <= core)
		return CYC_INVALID;
	rtos->current = (struct cyc_variable){ .address = address + 4 * core,
					       .size = 4,
					       .is_scalar = true,
					       .type = { .kind = CYC_VALUE_UNTYPED, .bits = 32 } };
	return 0;
}

int cyc_rtos_find(struct cyc_image *image, const char *expression, uint32_t core, struct cyc_rtos *rtos,
		  struct cyc_error *err)
{
	struct cyc_error cause;
	bool has_cause = false;

	*rtos = (struct cyc_rtos){ 0 };
	if (!image)
		return cyc_fail(err, CYC_INVALID, "tasks are found through the firmware's ELF");
	if (expression && use_variable(image, expression, NULL, rtos, err))
		return CYC_INVALID;
	for (size_t i = 0; i < CYC_COUNT(kernels); i++) {
		struct cyc_rtos known;
		int status = try_kernel(image, &kernels[i], core, &known, &cause);

		/* A kernel that runs on one core of several calls that core 0. */
		if (status && core)
			status = try_kernel(image, &kernels[i], 0, &known, &cause);
		if (!status && (!expression || (!rtos->current.pointer_count &&
						known.current.address == rtos->current.address))) {
			*rtos = known;
			return 0;
		}
		/* Names as short as "ch" are the application's as often as a kernel's. */
		if (status == CYC_INVALID && !has_cause && strcspn(kernels[i].current, ".") > 3) {
			cyc_error_set(err, CYC_INVALID, "the firmware seems to use %s, but %.1000s",
				      known.name, cause.message);
			has_cause = true;
		}
	}
	if (expression || has_cause)
		return expression ? 0 : CYC_INVALID;
	return cyc_fail(
		err, CYC_UNSUPPORTED,
		"%s has none of the known kernels (FreeRTOS, Zephyr, ThreadX, ChibiOS, RTX5 and NuttX)",
		cyc_image_info(image)->name);
}
