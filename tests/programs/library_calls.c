/* Everyday calls of C libraries: see call_cases.h. Build it with -fno-builtin. */
#include <arpa/inet.h>
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <expat.h>
#include <gmp.h>
#include <lzma.h>
#include <sqlite3.h>
#include <uuid/uuid.h>
#include <yaml.h>
#include <zlib.h>
#include <zstd.h>

#include "call_cases.h"

static const char text[] = "the quick brown fox jumps over the lazy dog";
static char buffer[256], packed[256];
static Bytef deflated[256];
static uLongf deflated_size = sizeof(deflated);
static size_t packed_size;
static int numbers[8];
static void *volatile pointer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *discarded;
static z_stream inflater;
static sqlite3_stmt *query;
static ZSTD_CCtx *packer;
static ZSTD_DCtx *unpacker;
static mpz_t large, small, result;
static uuid_t id, other_id;
static XML_Parser xml;
static yaml_parser_t yaml;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* clang-format off */
#define CASES \
	CASE("libc.so.6", malloc, free(pointer = malloc(64))) \
	CASE("libc.so.6", strdup, free(pointer = strdup(text))) \
	CASE("libc.so.6", strtol, sink = strtol("123456", nullptr, 10)) \
	CASE("libc.so.6", strtod, sink = strtod("3.25e2", nullptr)) \
	CASE("libc.so.6", snprintf, sink = snprintf(buffer, 64, "%ld", sink)) \
	CASE("libc.so.6", getenv, pointer = getenv("HOME")) \
	CASE("libc.so.6", qsort, qsort(numbers, 8, sizeof(*numbers), compare)) \
	CASE("libc.so.6", gmtime_r, pointer = gmtime_r(&(time_t){ 86400 }, &(struct tm){})) \
	CASE("libc.so.6", rand_r, sink = rand_r(&(unsigned){ 1 })) \
	CASE("libc.so.6", inet_pton, sink = inet_pton(AF_INET, "127.0.0.1", buffer)) \
	CASE("libc.so.6", fnmatch, sink = fnmatch("*fox*", text, 0)) \
	CASE("libc.so.6", fwrite, sink = fwrite(text, 1, 8, discarded)) \
	CASE("libc.so.6", pthread_mutex_lock, sink = pthread_mutex_lock(&lock) + pthread_mutex_unlock(&lock)) \
	CASE("libc.so.6", getppid, sink = getppid()) \
	CASE("libm.so.6", cbrt, sink = cbrt(27.5)) \
	CASE("libm.so.6", erf, sink = erf(0.5)) \
	CASE("libm.so.6", tanh, sink = tanh(0.5)) \
	CASE("libz.so.1", crc32, sink = crc32(0, (const Bytef *)text, sizeof(text))) \
	CASE("libz.so.1", adler32, sink = adler32(1, (const Bytef *)text, sizeof(text))) \
	CASE("libz.so.1", compressBound, sink = compressBound(4096)) \
	CASE("libz.so.1", inflateReset, sink = inflateReset(&inflater)) \
	CASE("libz.so.1", uncompress, sink = uncompress((Bytef *)buffer, &(uLongf){ sizeof(buffer) }, deflated, deflated_size)) \
	CASE("libsqlite3.so.0", sqlite3_step, sink = sqlite3_step(query) + sqlite3_reset(query)) \
	CASE("libsqlite3.so.0", sqlite3_reset, sink = sqlite3_reset(query)) \
	CASE("libsqlite3.so.0", sqlite3_bind_int, sink = sqlite3_bind_int(query, 1, 7)) \
	CASE("libsqlite3.so.0", sqlite3_column_count, sink = sqlite3_column_count(query)) \
	CASE("libsqlite3.so.0", sqlite3_malloc, sqlite3_free(sqlite3_malloc(64))) \
	CASE("libsqlite3.so.0", sqlite3_stricmp, sink = sqlite3_stricmp(text, "THE QUICK")) \
	CASE("libsqlite3.so.0", sqlite3_snprintf, pointer = sqlite3_snprintf(64, buffer, "%q", text)) \
	CASE("libsqlite3.so.0", sqlite3_complete, sink = sqlite3_complete("SELECT 1;")) \
	CASE("libgmp.so.10", __gmpz_add, mpz_add(result, large, small)) \
	CASE("libgmp.so.10", __gmpz_sub, mpz_sub(result, large, small)) \
	CASE("libgmp.so.10", __gmpz_mul, mpz_mul(result, large, small)) \
	CASE("libgmp.so.10", __gmpz_mod, mpz_mod(result, large, small)) \
	CASE("libgmp.so.10", __gmpz_gcd, mpz_gcd(result, large, small)) \
	CASE("libgmp.so.10", __gmpz_cmp, sink = mpz_cmp(large, small)) \
	CASE("libgmp.so.10", __gmpz_sqrt, mpz_sqrt(result, large)) \
	CASE("libgmp.so.10", __gmpz_get_str, mpz_get_str(buffer, 10, large)) \
	CASE("libgmp.so.10", __gmpz_set_ui, mpz_set_ui(result, 7)) \
	CASE("libuuid.so.1", uuid_parse, uuid_parse("1b4e28ba-2fa1-11d2-883f-b9a761bde3fb", id)) \
	CASE("libuuid.so.1", uuid_unparse, uuid_unparse(id, buffer)) \
	CASE("libuuid.so.1", uuid_compare, sink = uuid_compare(id, id)) \
	CASE("libuuid.so.1", uuid_is_null, sink = uuid_is_null(id)) \
	CASE("libuuid.so.1", uuid_copy, uuid_copy(other_id, id)) \
	CASE("libexpat.so.1", XML_ParserReset, XML_ParserReset(xml, nullptr)) \
	CASE("libexpat.so.1", XML_Parse, XML_ParserReset(xml, nullptr); XML_Parse(xml, "<a b='1'/>", 10, 1)) \
	CASE("libexpat.so.1", XML_ErrorString, sink = !XML_ErrorString(XML_ERROR_SYNTAX)) \
	CASE("libexpat.so.1", XML_GetCurrentLineNumber, sink = XML_GetCurrentLineNumber(xml)) \
	CASE("libyaml-0.so.2", yaml_parser_initialize, yaml_parser_initialize(&yaml); yaml_parser_delete(&yaml)) \
	CASE("libyaml-0.so.2", yaml_parser_delete, yaml_parser_initialize(&yaml); yaml_parser_delete(&yaml)) \
	CASE("liblzma.so.5", lzma_crc32, sink = lzma_crc32((const uint8_t *)text, sizeof(text), 0)) \
	CASE("liblzma.so.5", lzma_vli_size, sink = lzma_vli_size(1 << 20)) \
	CASE("liblzma.so.5", lzma_lzma_preset, sink = lzma_lzma_preset(&(lzma_options_lzma){}, 6)) \
	CASE("libzstd.so.1", ZSTD_compressCCtx, sink = ZSTD_compressCCtx(packer, buffer, sizeof(buffer), text, sizeof(text), 1)) \
	CASE("libzstd.so.1", ZSTD_decompressDCtx, sink = ZSTD_decompressDCtx(unpacker, buffer, sizeof(buffer), packed, packed_size)) \
	CASE("libzstd.so.1", ZSTD_getFrameContentSize, sink = ZSTD_getFrameContentSize(packed, packed_size))

#define CASE(library, symbol, call) static void call_##symbol(void) { call; }
CASES
#undef CASE
#define CASE(library, symbol, call) { library, #symbol, call_##symbol },
static const struct call_case cases[] = { CASES };
/* clang-format on */

int main(int argc, char **argv)
{
	sqlite3 *database;

	discarded = fopen("/dev/null", "w");
	inflateInit(&inflater);
	compress(deflated, &deflated_size, (const Bytef *)text, sizeof(text));
	sqlite3_open(":memory:", &database);
	sqlite3_prepare_v2(database, "SELECT ? + 1", -1, &query, nullptr);
	packer = ZSTD_createCCtx();
	unpacker = ZSTD_createDCtx();
	packed_size = ZSTD_compress(packed, sizeof(packed), text, sizeof(text), 1);
	mpz_init_set_str(large, "123456789012345678901234567890", 10);
	mpz_init_set_ui(small, 987654321);
	mpz_init(result);
	xml = XML_ParserCreate(nullptr);
	return serve_cases(cases, sizeof(cases) / sizeof(*cases), argv[1]);
}
