// C++ names of every kind. Each function is called a different number of times.
#include <string>

#include "timed.h"

static volatile long sink;

namespace
{
PROBED void hidden()
{
	sink += 1;
}
} // namespace

namespace shop
{
PROBED void price(int cents)
{
	sink += cents;
}

PROBED void price(const char *text, int extra)
{
	price(*text + extra);
	sink += 1;
}

template <typename T> PROBED void weigh(T amount)
{
	sink += static_cast<long>(amount);
}

PROBED std::string label()
{
	return "tagged with an ABI";
}

struct Cart {
	PROBED Cart()
	{
		sink += 1;
	}
	PROBED virtual ~Cart()
	{
		sink += 1;
	}
	PROBED int total() const
	{
		return static_cast<int>(sink);
	}
	PROBED void operator<<(int item)
	{
		sink += item;
	}
	PROBED void operator()(int item)
	{
		sink -= item;
	}
	PROBED void operator*(int factor)
	{
		sink += factor;
	}
};
} // namespace shop

template <typename Action> static void repeat(int times, Action action)
{
	for (int i = 0; i < times; i++)
		action();
}

int main()
{
	shop::Cart *volatile on_heap;
	shop::Cart cart;

	repeat(2, hidden);
	repeat(3, [] { shop::price(1); });
	repeat(5, [] { shop::price("x", 1); });
	repeat(7, [] { shop::weigh(1); });
	repeat(11, [] { shop::weigh(1.5); });
	repeat(13, shop::label);
	repeat(17, [&] { cart.total(); });
	repeat(19, [&] { cart << 1; });
	repeat(23, [&] { cart(1); });
	repeat(29, [&] { cart.operator*(2); });
	repeat(30, [&] {
		on_heap = new shop::Cart;
		delete on_heap;
	});
}
