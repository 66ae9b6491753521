/* Everyday calls of C++ libraries: see call_cases.h. -fno-inline leaves them to the library. */
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <set>
#include <sstream>
#include <string>

#include <tinyxml2.h>

#include "call_cases.h"

#define CASE(library, symbol, ...) { library, symbol, [] { __VA_ARGS__; } }
#define STD(symbol, ...) CASE("libstdc++.so.6", symbol, __VA_ARGS__)
#define STRING(prefix, suffix, ...) \
	STD(prefix "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE" suffix, __VA_ARGS__)
#define XML(symbol, ...) CASE("libtinyxml2.so.9", symbol, __VA_ARGS__)

static const char xml[] = "<list><item id='7'>12</item><item id='8'>text</item></list>";
static std::string text = "the quick brown fox jumps over the lazy dog", scratch;
static std::set<int> numbers = { 1, 2, 3, 4, 5 };
static std::ostringstream out;
static std::istringstream in("1234 words\n");
static std::condition_variable changed;
static std::filesystem::path path = "/usr/share/doc/readme.txt";
static tinyxml2::XMLDocument document, other;
static tinyxml2::XMLElement *list, *item;
static tinyxml2::XMLPrinter printer;
static void *volatile pointer;
static int number;

static std::istream &rewound()
{
	in.clear();
	return in.seekg(0);
}

static const call_case cases[] = {
	STD("_Znwm", pointer = operator new(64), operator delete(pointer)),
	STRING("_ZN", "9_M_appendEPKcm", scratch.clear(), scratch.append(text)),
	STRING("_ZN", "9_M_assignERKS4_", scratch = text),
	STRING("_ZNK", "4findEPKcmm", sink = text.find("lazy")),
	STRING("_ZNK", "7compareEPKc", sink = text.compare("the quick")),
	STD("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base", sink = *++numbers.cbegin()),
	STD("_ZSt11_Hash_bytesPKvmm", sink = std::hash<std::string>()(text)),
	STD("_ZNSolsEi", out.seekp(0) << 1234),
	STD("_ZNSo5writeEPKcl", out.seekp(0).write(xml, 8)),
	STD("_ZNSirsERi", rewound() >> number),
	STD("_ZNSt6chrono3_V212steady_clock3nowEv", std::chrono::steady_clock::now()),
	STD("_ZNSt18condition_variable10notify_oneEv", changed.notify_one()),
	STD("_ZNKSt10filesystem7__cxx114path11parent_pathEv", sink = path.parent_path().empty()),
	XML("_ZN8tinyxml211XMLDocument5ParseEPKcm", other.Parse(xml)),
	XML("_ZN8tinyxml211XMLDocument10NewElementEPKc", other.DeleteNode(other.NewElement("a"))),
	XML("_ZN8tinyxml211XMLDocument5ClearEv", other.Clear()),
	XML("_ZNK8tinyxml27XMLNode17FirstChildElementEPKc",
	    pointer = list->FirstChildElement("item")),
	XML("_ZNK8tinyxml27XMLNode18NextSiblingElementEPKc", pointer = item->NextSiblingElement()),
	XML("_ZN8tinyxml27XMLNode14InsertEndChildEPS0_", list->InsertEndChild(list->LastChild())),
	XML("_ZNK8tinyxml210XMLElement9AttributeEPKcS2_", sink = !item->Attribute("id")),
	XML("_ZNK8tinyxml210XMLElement12IntAttributeEPKci", sink = item->IntAttribute("id")),
	XML("_ZNK8tinyxml210XMLElement7GetTextEv", sink = !item->GetText()),
	XML("_ZN8tinyxml210XMLElement7SetTextEi", item->SetText(12)),
	XML("_ZNK8tinyxml211XMLDocument5PrintEPNS_10XMLPrinterE", printer.ClearBuffer(),
	    document.Print(&printer)),
};

int main(int argc, char **argv)
{
	document.Parse(xml);
	list = document.RootElement();
	item = list->FirstChildElement();
	return serve_cases(cases, std::size(cases), argv[1]);
}
