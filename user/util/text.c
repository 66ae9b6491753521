#include "util/text.h"

#include <locale.h>
#include <wchar.h>

static bool acts_on_terminal(wchar_t c)
{
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069) || c > 0x10ffff;
}

char *text_printable(const char *text)
{
	static thread_local locale_t utf8;
	size_t left = strlen(text);
	char *printable = xmalloc(left * strlen("\\xNN") + 1);
	char *end = printable;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);

	locale_t previous = uselocale(utf8);

	while (left) {
		wchar_t c;
		size_t size = mbrtowc(&c, text, left, &(mbstate_t){});

		if (size > left || acts_on_terminal(c)) {
			size = 1;
			end += sprintf(end, "\\x%02x", (u8)*text);
		} else {
			end = mempcpy(end, text, size);
		}
		text += size;
		left -= size;
	}
	*end = '\0';
	uselocale(previous);
	return printable;
}
