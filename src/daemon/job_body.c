/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON with which a client asks for a job. */
#include "daemon/board.h"

#include "base/base64.h"
#include "base/json_reader.h"
#include "base/units.h"
#include "daemon/firmware.h"
#include "job/request_json.h"

#include <stdlib.h>
#include <string.h>

static int load_image(json_t *elf, struct cyc_image **image, struct cyc_error *err)
{
	const char *name = "the image";
	const char *text = NULL;
	json_int_t offset = 0;
	struct cyc_file file = { 0 };

	if (json_unpack(elf, "{ss s?s s?I !}", "base64", &text, "name", &name, "offset", &offset) != 0 ||
	    offset < 0 || offset > UINT32_MAX || offset % 2)
		return cyc_fail(
			err, CYC_INVALID,
			"\"elf\": must be {\"base64\": TEXT}, with a \"name\" and an even \"offset\" if "
			"wanted; the daemon opens no file for a client");

	int status = cyc_base64_decode(text, &file, err);

	if (status)
		cyc_error_prefix(err, "\"elf\": ");
	else
		status = cyc_firmware_load_foreign(name, file.bytes, file.size, (uint32_t)offset, image, err);
	free(file.bytes);
	return status;
}

static int check_limits(const struct cyc_request *request, struct cyc_error *err)
{
	if (request->duration_ns > CYC_MAX_JOB_NS)
		return cyc_fail(
			err, CYC_INVALID,
			"a remote job lasts an hour at most; the daemon's history covers longer ranges");
	if (request->count > CYC_MAX_JOB_CALLS)
		return cyc_fail(err, CYC_INVALID, "a remote job times %s calls at most",
				cyc_format_count(CYC_MAX_JOB_CALLS).text);
	return 0;
}

int cyc_ticket_read_job(struct cyc_ticket *ticket, const struct cyc_file *body, struct cyc_error *err)
{
	json_error_t problem;
	int status = 0;

	ticket->body =
		cyc_json_read(body->bytes, body->size, CYC_MAX_JOB_VALUES, JSON_REJECT_DUPLICATES, &problem);
	if (!json_is_object(ticket->body))
		return cyc_fail(err, CYC_INVALID, "the body must be one JSON object%s%s",
				ticket->body ? "" : ": ", ticket->body ? "" : problem.text);

	json_t *kind = json_object_get(ticket->body, "kind");

	/* It shares the options of the jobs, and has none of its own. */
	if (json_is_string(kind) && strcmp(json_string_value(kind), "info") == 0) {
		ticket->kind = CYC_TICKET_INFO;
		json_string_set(kind, "sample");
	}
	if (json_object_get(ticket->body, "elf"))
		status = load_image(json_object_get(ticket->body, "elf"), &ticket->image, err);
	json_object_del(ticket->body, "elf");
	if (!status)
		status = cyc_request_from_json(ticket->body, &ticket->request, err);
	return status ? status : check_limits(&ticket->request, err);
}
