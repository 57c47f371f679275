/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the symbol table into functions, and into runs of instructions. */
#include "image/internal.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SYMBOL_LENGTH 4096

struct reader {
	struct cyc_image *image;
	const struct cyc_elf_file *source;
	Elf *elf;
	const char *file; /* of the local symbols that follow */
	size_t functions, arm_functions;
};

static bool is_mapping_symbol(const char *text)
{
	return text[0] == '$' && text[1] && strchr("tda", text[1]) && (!text[2] || text[2] == '.');
}

static bool add_mapping(struct cyc_image *image, uint32_t address, bool is_code)
{
	struct cyc_mapping *mapping = cyc_array_push(&image->mappings);

	if (mapping)
		*mapping = (struct cyc_mapping){ .address = address, .is_code = is_code };
	return mapping;
}

/* Debug sections have symbols too, at offsets that look like low addresses. */
static bool is_allocated(Elf *elf, const GElf_Sym *raw)
{
	GElf_Shdr header;

	if (raw->st_shndx == SHN_ABS || raw->st_shndx == SHN_XINDEX)
		return true;
	return gelf_getshdr(elf_getscn(elf, raw->st_shndx), &header) && header.sh_flags & SHF_ALLOC;
}

/* IAR's compiler types its local labels and literal pools as functions. */
static bool is_compilers_label(const GElf_Sym *raw, const char *text)
{
	return !strncmp(text, "??", 2) ||
	       (text[0] == '.' && !raw->st_size && GELF_ST_BIND(raw->st_info) == STB_LOCAL);
}

/* Default_Handler, Dummy_Handler, IntDefaultHandler, DefaultISR, __unhandled_user_irq and the like. */
static bool is_default_handler(const char *text)
{
	static const char *const adjectives[] = { "default", "dummy",    "unhandled",
						  "unused",  "spurious", "unexpected" };
	static const char *const nouns[] = { "handler", "isr", "irq", "interrupt", "exception" };
	bool has_adjective = false, has_noun = false;

	for (size_t i = 0; i < CYC_COUNT(adjectives); i++)
		has_adjective |= strcasestr(text, adjectives[i]) != NULL;
	for (size_t i = 0; has_adjective && i < CYC_COUNT(nouns); i++)
		has_noun |= strcasestr(text, nouns[i]) != NULL;
	return has_noun;
}

/* False when memory runs out. */
static bool add_symbol(struct reader *reader, const GElf_Sym *raw, const char *text)
{
	struct cyc_image *image = reader->image;
	const int type = GELF_ST_TYPE(raw->st_info);

	if (type == STT_FILE) {
		const char *slash = strrchr(text, '/');

		reader->file = cyc_image_keep(image, strndup(slash ? slash + 1 : text, MAX_SYMBOL_LENGTH));
		return reader->file;
	}
	if (!*text || type > STT_FUNC || !is_allocated(reader->elf, raw))
		return true;

	uint32_t address = cyc_image_to_run_time(image, reader->source, (uint32_t)raw->st_value);
	const struct cyc_section *section = cyc_elf_section_at(image, reader->source, address);
	enum cyc_symbol_kind kind = CYC_SYMBOL_DATA;

	if (is_mapping_symbol(text))
		return (!section && cyc_image_section_at(image, address)) ||
		       add_mapping(image, text[1] == 't' ? address & ~1u : address, text[1] == 't');
	if (type == STT_FUNC) {
		if (!section)
			return true;
		kind = is_compilers_label(raw, text) ? CYC_SYMBOL_LABEL : CYC_SYMBOL_FUNCTION;
		reader->functions += kind == CYC_SYMBOL_FUNCTION;
		reader->arm_functions += kind == CYC_SYMBOL_FUNCTION && address % 2 == 0;
	} else if (type == STT_NOTYPE && section && section->executable && raw->st_shndx != SHN_ABS) {
		kind = CYC_SYMBOL_LABEL;
	}

	struct cyc_symbol *symbol = cyc_array_push(&image->symbols);

	if (!symbol)
		return false;
	symbol->address = kind == CYC_SYMBOL_DATA ? address : address & ~1u;
	symbol->size = (uint32_t)raw->st_size;
	symbol->kind = kind;
	symbol->elf = reader->source;
	symbol->binding = GELF_ST_BIND(raw->st_info);
	symbol->file = symbol->binding == STB_LOCAL && reader->file && *reader->file ? reader->file : NULL;
	symbol->text = cyc_image_keep(image, strndup(text, MAX_SYMBOL_LENGTH));
	return symbol->text;
}

/* Of the aliases at one address, the first names the function: Default_Handler, not a weak NMI_Handler. */
static int compare_symbols(const void *left, const void *right)
{
	const struct cyc_symbol *a = left, *b = right;

	if (a->address != b->address)
		return CYC_COMPARE(a->address, b->address);
	if (a->kind != b->kind)
		return CYC_COMPARE(a->kind, b->kind);
	if (a->kind == CYC_SYMBOL_FUNCTION && is_default_handler(a->text) != is_default_handler(b->text))
		return is_default_handler(a->text) ? -1 : 1;
	if ((a->binding == STB_WEAK) != (b->binding == STB_WEAK))
		return a->binding == STB_WEAK ? 1 : -1;
	if (a->binding != b->binding)
		return a->binding == STB_LOCAL ? 1 : -1;

	const size_t a_underscores = strspn(a->text, "_"), b_underscores = strspn(b->text, "_");

	return a_underscores != b_underscores ? CYC_COMPARE(a_underscores, b_underscores)
					      : strcmp(a->text, b->text);
}

/* At one address code comes last, and wins: the data before it is empty. */
static int compare_mappings(const void *left, const void *right)
{
	const struct cyc_mapping *a = left, *b = right;

	return a->address != b->address ? CYC_COMPARE(a->address, b->address) : a->is_code - b->is_code;
}

/* A global label on instructions that no function claims is assembly without a .type line. */
static bool label_starts_function(const struct cyc_image *image, const struct cyc_symbol *label,
				  uint64_t claimed)
{
	const size_t count = cyc_count_up_to(&image->mappings, label->address);

	if (label->binding == STB_LOCAL || label->address < claimed || !count)
		return false;

	const struct cyc_mapping *mapping = &image->mappings.items[count - 1];
	const struct cyc_section *section = cyc_image_section_at(image, label->address);

	return mapping->is_code && section && mapping->address >= section->address;
}

/* Start-up files often leave out the .type of the handler that their weak names stand for. Such a label has a
 * size or says what it is, unlike the linker's own symbols. Returns whether there was one. */
static bool promote_aliased_labels(struct cyc_image *image)
{
	const struct cyc_symbol *function = NULL;
	bool any = false;

	for (size_t i = 0; i < image->symbols.count; i++) {
		struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind == CYC_SYMBOL_FUNCTION &&
		    (!function || function->address != symbol->address))
			function = symbol;
		if (symbol->kind == CYC_SYMBOL_LABEL && function && function->address == symbol->address &&
		    function->binding == STB_WEAK && (symbol->size || is_default_handler(symbol->text))) {
			symbol->kind = CYC_SYMBOL_FUNCTION;
			any = true;
		}
	}
	return any;
}

static bool collect_functions(struct cyc_image *image)
{
	struct cyc_function_entry *entry = NULL;
	uint64_t claimed = 0;

	for (size_t i = 0; i < image->symbols.count; i++) {
		struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind == CYC_SYMBOL_LABEL && label_starts_function(image, symbol, claimed))
			symbol->kind = CYC_SYMBOL_FUNCTION;
		/* A local name without a size, inside a function, is a label whatever its type. */
		if (symbol->kind == CYC_SYMBOL_FUNCTION && symbol->binding == STB_LOCAL && !symbol->size &&
		    entry && symbol->address > entry->address && symbol->address < claimed)
			symbol->kind = CYC_SYMBOL_LABEL;
		if (symbol->kind != CYC_SYMBOL_FUNCTION)
			continue;
		if (!entry || entry->address != symbol->address) {
			if (!(entry = cyc_array_push(&image->functions)))
				return false;
			entry->symbol = symbol;
			entry->address = entry->function.address = symbol->address;
			entry->function.symbol = symbol->text;
			entry->function.index = image->functions.count - 1;
		}
		entry->function.size = CYC_MAX(entry->function.size, symbol->size);
		symbol->function = entry->function.index;
		claimed = CYC_MAX(claimed, (uint64_t)symbol->address + symbol->size);
		if (!cyc_name_parse(image, symbol->text, &symbol->name))
			return false;
	}
	image->info.function_count = image->functions.count;
	return true;
}

/* A function without a size reaches to the next function or variable. */
static uint32_t reach(const struct cyc_image *image, const struct cyc_function_entry *entry, uint32_t end)
{
	for (size_t i = cyc_count_up_to(&image->symbols, entry->address); i < image->symbols.count; i++)
		if (image->symbols.items[i].kind != CYC_SYMBOL_LABEL &&
		    image->symbols.items[i].elf == entry->symbol->elf)
			return CYC_MIN(end, image->symbols.items[i].address);
	return end;
}

static void size_functions(struct cyc_image *image)
{
	const struct cyc_function_entry *outer = NULL;

	for (size_t i = 0; i < image->functions.count; i++) {
		struct cyc_function_entry *entry = &image->functions.items[i];
		const struct cyc_section *section = cyc_image_section_at(image, entry->address);
		const uint32_t end = section ? section->address + section->size : entry->address;

		entry->sized = entry->function.size;
		if (entry->sized)
			entry->function.size = CYC_MIN(entry->function.size, end - entry->address);
		else
			entry->function.size = reach(image, entry, end) - entry->address;
		while (outer && entry->address - outer->address >= outer->function.size)
			outer = outer->outer;
		entry->outer = outer;
		outer = entry;
	}
}

static bool add_code(struct cyc_image *image, uint32_t from, uint32_t to)
{
	const struct cyc_section *section = cyc_image_section_at(image, from);
	struct cyc_code_range *range = image->code.count ? &image->code.items[image->code.count - 1] : NULL;

	if (!section)
		return true;
	to = CYC_MIN(to, section->address + section->size) & ~1u;
	if (from % 2 || from >= to)
		return true;
	if (!range || range->address + range->size != from || range->address < section->address) {
		if (!(range = cyc_array_push(&image->code)))
			return false;
		*range = (struct cyc_code_range){ .address = from, .copied = section->copied };
	}
	range->size = to - range->address;
	return true;
}

/* Code is what lies in a function and is not marked as data; padding between functions is neither. */
static bool collect_code(struct cyc_image *image)
{
	uint32_t done = 0;

	for (size_t i = 0; i < image->functions.count; i++) {
		const struct cyc_function *function = &image->functions.items[i].function;
		const uint32_t end = function->address + function->size;

		for (uint32_t at = CYC_MAX(done, function->address); at < end; done = at) {
			const size_t next = cyc_count_up_to(&image->mappings, at);
			const struct cyc_mapping *mappings = image->mappings.items;
			const uint32_t to =
				next < image->mappings.count ? CYC_MIN(end, mappings[next].address) : end;
			/* Linker stubs and some other compilers leave out the $t at a function's start. */
			const bool is_code = !next || mappings[next - 1].is_code ||
					     mappings[next - 1].address < function->address;

			if (is_code && !add_code(image, at, to))
				return false;
			at = to;
		}
	}
	return true;
}

static bool has_too_much_text(const struct cyc_image *image, Elf *elf, Elf_Data *symbols, size_t strings)
{
	const uint32_t limit_mib = cyc_image_names_mib(image);
	size_t size = image->text_bytes + image->symbols.count * sizeof(struct cyc_symbol);
	GElf_Sym raw;

	for (int i = 1; size >> 20 < limit_mib && gelf_getsym(symbols, i, &raw); i++) {
		const char *text = elf_strptr(elf, strings, raw.st_name);

		size += sizeof(struct cyc_symbol) + (text ? strnlen(text, MAX_SYMBOL_LENGTH) : 0);
	}
	return size >> 20 >= limit_mib;
}

int cyc_symbols_read(struct cyc_image *image, const struct cyc_elf_file *file, Elf *elf, Elf_Scn *table,
		     struct cyc_error *err)
{
	struct reader reader = { .image = image, .source = file, .elf = elf };
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr header;
	GElf_Sym raw;

	if (!data || !gelf_getshdr(table, &header))
		return cyc_fail(err, CYC_INVALID, "the symbol table is damaged; build or copy the ELF again");
	if (has_too_much_text(image, elf, data, header.sh_link))
		return cyc_fail(err, CYC_INVALID, "its symbols take more than the limit of %u MiB",
				cyc_image_names_mib(image));
	for (int i = 1; gelf_getsym(data, i, &raw); i++) {
		const char *text = elf_strptr(elf, header.sh_link, raw.st_name);

		if (text && !add_symbol(&reader, &raw, text))
			return cyc_fail_memory(err);
	}
	if (reader.arm_functions > reader.functions / 2)
		return cyc_fail(err, CYC_INVALID,
				"the ELF holds Arm code, but a Cortex-M runs only Thumb; was it built "
				"without -mcpu=cortex-m...?");
	return 0;
}

int cyc_symbols_finish(struct cyc_image *image, struct cyc_error *err)
{
	cyc_sort(&image->symbols, compare_symbols);
	if (promote_aliased_labels(image))
		cyc_sort(&image->symbols, compare_symbols);
	cyc_sort(&image->mappings, compare_mappings);
	if (!collect_functions(image))
		return cyc_fail_memory(err);
	if (!image->functions.count)
		return cyc_fail(
			err, CYC_INVALID,
			"the ELF is stripped: it has no function symbols; give the one from before strip");
	size_functions(image);
	return collect_code(image) && cyc_names_make_unique(image) ? 0 : cyc_fail_memory(err);
}
