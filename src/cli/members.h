/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_CLI_MEMBERS_H
#define CYC_CLI_MEMBERS_H

#include <jansson.h>

/* Members of a JSON object, which may be NULL; "" and 0 for one that is missing. */

static inline const char *cyc_member_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static inline double cyc_member_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

#endif
