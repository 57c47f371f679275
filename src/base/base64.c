/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/base64.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

char *cyc_base64_encode(const void *bytes, size_t size)
{
	char *text = calloc(1, BASE64_ENCODE_RAW_LENGTH(size) + 1);

	if (text)
		base64_encode_raw(text, size, bytes);
	return text;
}

int cyc_base64_decode(const char *text, struct cyc_file *file, struct cyc_error *err)
{
	const size_t length = strlen(text);
	struct base64_decode_ctx context;
	char *bytes = calloc(1, BASE64_DECODE_LENGTH(length) + 1);
	size_t size = 0;

	if (!bytes)
		return cyc_fail_memory(err);
	base64_decode_init(&context);
	if (!base64_decode_update(&context, &size, (uint8_t *)bytes, length, text) ||
	    !base64_decode_final(&context)) {
		free(bytes);
		return cyc_fail(err, CYC_INVALID, "it is not base64");
	}
	*file = (struct cyc_file){ bytes, size };
	return 0;
}
