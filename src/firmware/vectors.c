/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "firmware/vectors.h"

#include "base/array.h"
#include "base/bytes.h"
#include "image/code/reach.h"
#include "image/site.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ICTR 0xe000e004U
#define ICTR_LINES(ictr) (32 * (((ictr)&0xfU) + 1))
#define FIRST_HANDLER 2
#define TABLE_ALIGNMENT 128U
#define FARTHEST_TABLE 0x10000U

static const char *const system_names[CYC_EXCEPTION_IRQ0] = {
	[2] = "NMI",         [3] = "HardFault", [4] = "MemManage", [5] = "BusFault", [6] = "UsageFault",
	[7] = "SecureFault", [11] = "SVCall",   [12] = "DebugMon", [14] = "PendSV",  [15] = "SysTick",
};

static uint32_t handler_in(uint32_t word)
{
	return word & 1 ? word - 1 : 0;
}

int cyc_vectors_read(struct cyc_target *target, struct cyc_vectors *vectors, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *vtor = cyc_batch_read(&batch, VTOR);
	const uint32_t *ictr = cyc_batch_read(&batch, ICTR);
	int status = cyc_target_run(target, &batch, err);
	const uint32_t count = CYC_MIN(CYC_EXCEPTION_IRQ0 + ICTR_LINES(*ictr), CYC_MAX_EXCEPTIONS);

	*vectors = (struct cyc_vectors){ 0 };
	if (status)
		return status;
	status = cyc_target_read(target, *vtor & ~(TABLE_ALIGNMENT - 1), vectors->handlers, count, err);
	vectors->reset = handler_in(vectors->handlers[1]);
	/* A table may be shorter than the NVIC allows. What follows it can hold pointers to functions too. */
	for (uint32_t i = CYC_EXCEPTION_IRQ0; i < count; i++) {
		if (vectors->handlers[i] && !handler_in(vectors->handlers[i]))
			memset(&vectors->handlers[i], 0, (count - i) * sizeof(uint32_t));
	}
	for (uint32_t i = 0; i < count; i++) {
		vectors->has_handler[i] = !status && i >= FIRST_HANDLER && vectors->handlers[i] & 1;
		vectors->handlers[i] = vectors->has_handler[i] ? handler_in(vectors->handlers[i]) : 0;
	}
	vectors->count = count;
	return status == CYC_FAULT ? 0 : status;
}

static bool holds_function(const struct cyc_image *image, uint32_t address)
{
	const uint8_t *bytes = cyc_image_bytes(image, address, 4);
	const uint32_t handler = bytes ? handler_in(cyc_get_le32(bytes)) : 0;
	const struct cyc_function *function =
		bytes && bytes[0] & 1 ? cyc_image_function_at(image, handler) : NULL;

	return function && function->address == handler;
}

static void copy_table(const struct cyc_image *image, uint32_t base, struct cyc_vectors *vectors)
{
	vectors->reset = handler_in(cyc_get_le32(cyc_image_bytes(image, base + 4, 4)));
	for (uint32_t i = FIRST_HANDLER; i < CYC_MAX_EXCEPTIONS; i++) {
		const uint8_t *bytes = cyc_image_bytes(image, base + 4 * i, 4);
		const bool is_handler = holds_function(image, base + 4 * i);

		if (!bytes || (i >= CYC_EXCEPTION_IRQ0 && cyc_get_le32(bytes) && !is_handler))
			return;
		vectors->handlers[i] = is_handler ? handler_in(cyc_get_le32(bytes)) : 0;
		vectors->has_handler[i] = is_handler;
		vectors->count = i + 1;
	}
}

void cyc_vectors_find(const struct cyc_image *image, struct cyc_vectors *vectors)
{
	size_t count = 0, first = 0;
	const struct cyc_code_range *code = image ? cyc_image_code(image, &count) : NULL;

	*vectors = (struct cyc_vectors){ 0 };
	/* The application comes after its bootloader. */
	const struct cyc_image_file *file =
		image ? cyc_image_file(image, cyc_image_info(image)->file_count - 1) : NULL;

	while (first < count && (code[first].copied || cyc_image_file_at(image, code[first].address) != file))
		first++;
	for (uint32_t back = 0; first < count && back < FARTHEST_TABLE; back += TABLE_ALIGNMENT) {
		const uint32_t base = (code[first].address & ~(TABLE_ALIGNMENT - 1)) - back;
		const uint8_t *stack = cyc_image_bytes(image, base, 4);

		if (stack && cyc_image_file_at(image, base) == file && cyc_get_le32(stack) &&
		    cyc_get_le32(stack) % 4 == 0 && holds_function(image, base + 4) &&
		    holds_function(image, base + 12))
			copy_table(image, base, vectors);
	}
}

struct cyc_roots cyc_vectors_roots(const struct cyc_vectors *vectors)
{
	return (struct cyc_roots){ vectors->reset, vectors->handlers, vectors->has_handler,
				   vectors->reset ? vectors->count : 0 };
}

uint32_t cyc_vectors_exception_of(const struct cyc_vectors *vectors, uint32_t handler)
{
	for (uint32_t i = 0; i < vectors->count; i++) {
		if (vectors->has_handler[i] && vectors->handlers[i] == handler)
			return i;
	}
	return 0;
}

bool cyc_vectors_is_shared(const struct cyc_vectors *vectors, uint32_t exception)
{
	for (uint32_t i = 0; i < vectors->count; i++) {
		if (i != exception && vectors->has_handler[i] == vectors->has_handler[exception] &&
		    vectors->handlers[i] == vectors->handlers[exception])
			return true;
	}
	return false;
}

const char *cyc_vectors_name(const struct cyc_vectors *vectors, const struct cyc_image *image,
			     uint32_t exception, struct cyc_label *spare)
{
	const uint32_t handler = vectors->handlers[exception];
	const struct cyc_function *function =
		image && vectors->has_handler[exception] ? cyc_image_function_at(image, handler) : NULL;

	if (function && function->address == handler && !cyc_vectors_is_shared(vectors, exception))
		return function->name;
	if (exception >= CYC_EXCEPTION_IRQ0)
		snprintf(spare->text, sizeof(spare->text), "IRQ %" PRIu32, exception - CYC_EXCEPTION_IRQ0);
	else if (system_names[exception])
		return system_names[exception];
	else
		snprintf(spare->text, sizeof(spare->text), "exception %" PRIu32, exception);
	return spare->text;
}

static int resolve_handler(const struct cyc_vectors *vectors, struct cyc_image *image, const char *text,
			   uint32_t *exception, struct cyc_error *err)
{
	struct cyc_site site;
	const int status = cyc_site_resolve(image, text, &site, err);

	if (status)
		return status;
	*exception = site.kind == CYC_SITE_FUNCTION ? cyc_vectors_exception_of(vectors, site.from) : 0;
	if (!*exception)
		return cyc_fail(
			err, CYC_INVALID,
			"%s is not in the vector table; name a handler, or time it with 'cyccnt measure'",
			site.name);
	if (cyc_vectors_is_shared(vectors, *exception))
		return cyc_fail(err, CYC_INVALID, "%s handles several exceptions; give the IRQ's number",
				text);
	return 0;
}

int cyc_vectors_resolve(const struct cyc_vectors *vectors, struct cyc_image *image, const char *text,
			uint32_t *exception, struct cyc_error *err)
{
	for (uint32_t i = 0; i < CYC_EXCEPTION_IRQ0; i++) {
		*exception = i;
		if (system_names[i] && strcasecmp(text, system_names[i]) == 0)
			return 0;
	}
	if (!text[strspn(text, "0123456789")]) {
		uint64_t number = 0;
		const int status =
			cyc_parse_integer(text, 0, CYC_MAX_EXCEPTIONS - CYC_EXCEPTION_IRQ0 - 1, &number, err);

		*exception = CYC_EXCEPTION_IRQ0 + (uint32_t)number;
		return status;
	}
	if (!image)
		return cyc_fail(
			err, CYC_INVALID,
			"'%s' is neither SysTick nor an IRQ number; a handler's name needs the ELF, with -e",
			text);
	return resolve_handler(vectors, image, text, exception, err);
}

int cyc_vectors_check_name(struct cyc_image *image, const char *text, struct cyc_error *err)
{
	static const struct cyc_vectors none;
	struct cyc_site site;
	uint32_t exception;
	const int status = cyc_vectors_resolve(&none, NULL, text, &exception, err);

	return status && image && text[strspn(text, "0123456789")] ? cyc_site_resolve(image, text, &site, err)
								   : status;
}

int cyc_vectors_switch_tasks(const struct cyc_vectors *vectors, struct cyc_image *image, bool *switches,
			     struct cyc_error *err)
{
	const uint32_t handler = vectors->handlers[CYC_EXCEPTION_PENDSV];
	const struct cyc_function *function = image && vectors->has_handler[CYC_EXCEPTION_PENDSV]
						      ? cyc_image_function_at(image, handler)
						      : NULL;
	struct cyc_landmarks found = { 0 };
	const int status = function ? cyc_reach_find(image, function, CYC_LANDMARK_SWITCH, &found, err) : 0;

	*switches = found.count;
	return status;
}
