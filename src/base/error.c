/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cyc_error_set(struct cyc_error *err, enum cyc_status status, const char *format, ...)
{
	/* Through a copy, since an argument may be the message that is being replaced. */
	char message[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	err->status = status;
	memcpy(err->message, message, strlen(message) + 1);
}

void cyc_error_append(struct cyc_error *err, const char *format, ...)
{
	const size_t used = strlen(err->message);
	va_list args;

	va_start(args, format);
	vsnprintf(err->message + used, sizeof(err->message) - used, format, args);
	va_end(args);
}

void cyc_error_prefix(struct cyc_error *err, const char *format, ...)
{
	char prefix[CYC_ERROR_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(prefix, sizeof(prefix), format, args);
	va_end(args);
	cyc_error_set(err, err->status, "%s%s", prefix, err->message);
}
