/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frame that the report and the status page share. */
#include "report/html/html.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>
#include <string.h>

/* The build turns each file of web/ into a list of bytes. */
static const unsigned char style[] = {
#include "report/web/style.css.inc"
	0
};

static const unsigned char shared_script[] = {
#include "report/web/basics.js.inc"
#include "report/web/charts.js.inc"
#include "report/web/tables.js.inc"
	0
};

static const unsigned char report_script[] = {
#include "report/web/profile.js.inc"
#include "report/web/trees.js.inc"
#include "report/web/variables.js.inc"
/* It draws the page, so it comes last. */
#include "report/web/report.js.inc"
	0
};

static const unsigned char status_script[] = {
#include "report/web/status.js.inc"
	0
};

static const char *own_script(enum cyc_html_page page)
{
	return (const char *)(page == CYC_HTML_REPORT ? report_script : status_script);
}

void cyc_html_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&", *text))
			fprintf(out, "&#%d;", *text);
		else
			putc(*text, out);
	}
}

/* With its hash in the policy, a browser runs our script and no other. */
static void write_script_hash(FILE *out, enum cyc_html_page page)
{
	char text[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct sha256_ctx hash;

	sha256_init(&hash);
	sha256_update(&hash, sizeof(shared_script) - 1, shared_script);
	sha256_update(&hash, strlen(own_script(page)), (const uint8_t *)own_script(page));
	sha256_digest(&hash, sizeof(digest), digest);
	base64_encode_raw(text, sizeof(digest), digest);
	fputs(text, out);
}

void cyc_html_begin(FILE *out, enum cyc_html_page page, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
	      "form-action 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-",
	      out);
	write_script_hash(out, page);
	fprintf(out,
		"'%s\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n<title>",
		page == CYC_HTML_STATUS ? "; connect-src 'self'" : "");
	cyc_html_text(out, title);
	fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", (const char *)style);
}

void cyc_html_end(FILE *out, enum cyc_html_page page)
{
	fprintf(out, "<script>%s%s</script>\n</body>\n</html>\n", (const char *)shared_script,
		own_script(page));
}
