/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages that follow each other merge, so each item goes out as a small Profile of its own. */
#include "report/report.h"

#include "base/clock.h"
#include "base/text.h"
#include "image/source.h"
#include "report/flame.h"
#include "result/names.h"

#define ZLIB_CONST
#include <pprof.pb-c.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define MAPPING_ID 1
#define DEPTH_MAX 256

struct writer {
	ProtobufCBuffer buffer; /* first, so that its address is the writer's */
	FILE *out;
	z_stream gzip;
	const struct cyc_result *result;
	CYC_ARRAY(char *) texts;
	struct cyc_map text_ids;  /* index plus 1, by hash */
	struct cyc_map functions; /* ids by name and file */
	struct cyc_map addresses; /* location ids */
	uint64_t locations;
	double ns_each; /* of a sample, or of a cycle; 0 if unknown */
	bool failed;    /* memory ran out */
};

static void compress_out(struct writer *writer, const uint8_t *bytes, size_t size, int flush)
{
	uint8_t packed[4096];

	writer->gzip.next_in = bytes;
	writer->gzip.avail_in = (uInt)size;
	do {
		writer->gzip.next_out = packed;
		writer->gzip.avail_out = sizeof(packed);
		deflate(&writer->gzip, flush);
		fwrite(packed, 1, sizeof(packed) - writer->gzip.avail_out, writer->out);
	} while (!writer->gzip.avail_out);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	compress_out((struct writer *)buffer, bytes, size, Z_NO_FLUSH);
}

static void put(struct writer *writer, const Pprof__Profile *part)
{
	pprof__profile__pack_to_buffer(part, &writer->buffer);
}

static int64_t text_id(struct writer *writer, const char *text)
{
	uint64_t key = cyc_text_hash(text);
	uint64_t *id;

	while ((id = cyc_map_at(&writer->text_ids, key++)) && *id)
		if (strcmp(writer->texts.items[*id - 1], text) == 0)
			return (int64_t)*id - 1;

	char *copy = id ? strdup(text) : NULL;
	char **added = copy ? cyc_array_push(&writer->texts) : NULL;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	if (!added) {
		free(copy);
		writer->failed = true;
		return 0;
	}
	*added = copy;
	*id = writer->texts.count;
	part.texts = added;
	part.n_texts = 1;
	put(writer, &part);
	return (int64_t)*id - 1;
}

/* It gets no system name: given one, pprof would trim what looks like C++ from the name. */
static uint64_t function_id(struct writer *writer, const struct cyc_source *source)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	function.name_text = text_id(writer, source->function);
	function.file_text = text_id(writer, source->file ? source->file : "");

	uint64_t *id = cyc_map_at(&writer->functions,
				  (uint64_t)function.name_text << 32 | (uint64_t)function.file_text);

	writer->failed |= !id;
	if (!id || *id)
		return id ? *id : 0;
	function.id = *id = writer->functions.size;
	part.functions = (Pprof__Function *[]){ &function };
	part.n_functions = 1;
	put(writer, &part);
	return function.id;
}

static uint64_t put_location(struct writer *writer, uint32_t address, const struct cyc_source *chain,
			     size_t depth)
{
	Pprof__Line lines[CYC_SOURCE_MAX_DEPTH];
	Pprof__Line *pointers[CYC_SOURCE_MAX_DEPTH];
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	for (size_t i = 0; i < depth; i++) {
		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(writer, &chain[i]);
		lines[i].number = chain[i].line;
		pointers[i] = &lines[i];
	}
	location.id = ++writer->locations;
	location.mapping_id = MAPPING_ID;
	location.address = address;
	location.lines = pointers;
	location.n_lines = depth;
	part.locations = (Pprof__Location *[]){ &location };
	part.n_locations = 1;
	put(writer, &part);
	return location.id;
}

static uint64_t location_named(struct writer *writer, uint32_t address, const char *name)
{
	return put_location(writer, address, &(struct cyc_source){ .function = name }, 1);
}

static uint64_t location_at(struct writer *writer, uint32_t address)
{
	struct cyc_image *image = writer->result->image;
	uint64_t *id = cyc_map_at(&writer->addresses, address);
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	struct cyc_label spare;

	writer->failed |= !id;
	if (!id || *id)
		return id ? *id : 0;

	const size_t depth = image ? cyc_source_at(image, address, chain, CYC_COUNT(chain)) : 0;

	*id = depth ? put_location(writer, address, chain, depth)
		    : location_named(writer, address, cyc_result_name_at(writer->result, address, &spare));
	return *id;
}

static int64_t clamp(double value)
{
	return value < 0x1p63 ? (int64_t)value : INT64_MAX;
}

static void put_sample(struct writer *writer, uint64_t *locations, size_t depth, uint64_t count)
{
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	if (!count)
		return;
	sample.location_ids = locations;
	sample.n_location_ids = depth;
	sample.values =
		(int64_t[]){ (int64_t)CYC_MIN(count, INT64_MAX), clamp((double)count * writer->ns_each) };
	sample.n_values = writer->ns_each > 0 ? 2 : 1;
	part.samples = (Pprof__Sample *[]){ &sample };
	part.n_samples = 1;
	put(writer, &part);
}

static void put_stacks(struct writer *writer)
{
	const struct cyc_map *stacks = &writer->result->stacks;

	for (size_t i = 0; i < stacks->size; i++) {
		uint64_t locations[DEPTH_MAX];
		size_t depth = 0;

		for (size_t node = i + 1; node && depth < DEPTH_MAX && stacks->entries[i].count;
		     node = cyc_stack_parent(&stacks->entries[node - 1]))
			locations[depth++] = location_at(writer, cyc_stack_pc(&stacks->entries[node - 1]));
		put_sample(writer, locations, depth, stacks->entries[i].count);
	}
}

static void put_samples(struct writer *writer)
{
	const struct cyc_result *result = writer->result;

	for (size_t i = 0; i < result->pcs.size; i++)
		put_sample(writer, (uint64_t[]){ location_at(writer, (uint32_t)result->pcs.entries[i].key) },
			   1, result->pcs.entries[i].count);
	for (enum cyc_sample_state state = 0; state < CYC_SAMPLE_STATE_COUNT; state++) {
		const uint64_t count = cyc_map_get(&result->functions.counts, CYC_STATE_KEY(state));
		const struct cyc_phrase name = cyc_phrase("[%s]", cyc_sample_state_name(state));

		if (count)
			put_sample(writer, (uint64_t[]){ location_named(writer, 0, name.text) }, 1, count);
	}
}

static void put_timings(struct writer *writer)
{
	struct cyc_error ignored;
	struct cyc_flame tree;
	uint64_t locations[DEPTH_MAX] = { 0 }; /* the outermost is the last */

	writer->failed |= cyc_flame_of_timings(writer->result, &tree, &ignored) != 0;
	for (size_t i = 1; !writer->failed && i < tree.count; i++) {
		const size_t depth = CYC_MIN(tree.items[i].depth, DEPTH_MAX);

		locations[DEPTH_MAX - depth] = location_named(writer, 0, tree.items[i].name);
		put_sample(writer, locations + DEPTH_MAX - depth, depth, tree.items[i].self);
	}
	cyc_flame_release(&tree);
}

static void put_head(struct writer *writer, const char *counted)
{
	const struct cyc_result *result = writer->result;
	const struct cyc_image_info *image = result->image ? cyc_image_info(result->image) : NULL;
	Pprof__Unit count = PPROF__UNIT__INIT;
	Pprof__Unit time = PPROF__UNIT__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	text_id(writer, ""); /* must be the first */
	count.type_text = text_id(writer, counted);
	count.unit_text = text_id(writer, "count");
	time.type_text = text_id(writer, "cpu");
	time.unit_text = text_id(writer, "nanoseconds");
	mapping.id = MAPPING_ID;
	mapping.limit = UINT64_C(1) << 32;
	mapping.file_text = text_id(writer, image ? cyc_path_tail(image->name) : "firmware");
	mapping.build_id_text = text_id(writer, image ? image->hash : "");
	/* These keep pprof from looking for the binary. */
	mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlining = true;
	part.units = (Pprof__Unit *[]){ &count, &time };
	part.n_units = writer->ns_each > 0 ? 2 : 1;
	part.mappings = (Pprof__Mapping *[]){ &mapping };
	part.n_mappings = 1;
	part.started_ns = (int64_t)result->started_ns;
	part.duration_ns = (int64_t)result->progress.ns;
	part.period_unit = writer->ns_each >= 1 ? &time : &count;
	part.period = CYC_MAX(clamp(writer->ns_each), 1);
	part.comment_texts =
		(int64_t[]){ text_id(writer, cyc_phrase("Cost: %s", cyc_phrase_cost(result).text).text) };
	part.n_comment_texts = 1;
	put(writer, &part);
}

static void put_profile(struct writer *writer)
{
	const struct cyc_result *result = writer->result;
	const uint64_t samples = result->stack_count ? result->stack_count : result->functions.total;

	if (samples || (!result->timings.count && !result->irqs.count)) {
		writer->ns_each = samples ? (double)result->progress.ns / (double)samples : 1;
		put_head(writer, "samples");
		(result->stack_count ? put_stacks : put_samples)(writer);
	} else {
		writer->ns_each = result->clock.hz ? cyc_result_seconds(result, 1) * (double)CYC_NS_PER_S : 0;
		put_head(writer, "cycles");
		put_timings(writer);
	}
}

static int write_pprof(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	struct writer writer = { .buffer.append = append, .out = out, .result = report->result };

	if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		return cyc_fail_memory(err);
	put_profile(&writer);
	compress_out(&writer, NULL, 0, Z_FINISH);
	deflateEnd(&writer.gzip);
	for (size_t i = 0; i < writer.texts.count; i++)
		free(writer.texts.items[i]);
	free(writer.texts.items);
	cyc_map_release(&writer.text_ids);
	cyc_map_release(&writer.functions);
	cyc_map_release(&writer.addresses);
	return writer.failed ? cyc_fail_memory(err) : 0;
}

const struct cyc_format cyc_format_pprof = {
	.name = "pprof",
	.endings = (const char *const[]){ ".pprof", ".pb.gz", NULL },
	.media_type = "application/octet-stream",
	.binary = true,
	.write = write_pprof,
};
