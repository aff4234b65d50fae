// What a run tells its caller. Each line on standard error starts with its kind, and `{...}` holds code addresses.
//
// The coverage file has a byte for each byte of code: the `Company` of the basic block whose hook returns there.
#include <unistd.h>

#include <cstdio>
#include <set>
#include <sstream>

#include "emulator.h"

extern "C" char __executable_start[], etext[];

namespace simt {

long steps_taken;

namespace {

long signs[int(Sign::COUNT)];
std::set<std::pair<uintptr_t, uintptr_t>> leaning;
int launch_bound;
std::vector<unsigned char> coverage;
const char* coverage_file;

}  // namespace

void start_reports(const char* coverage_path) { coverage_file = coverage_path, coverage.resize(etext - __executable_start); }

void finish_reports() {
    const char* names[] = {"divergent", "collision", "overlap", "crossing", "unset", "undefined", "subscript", "misaligned", "atomics"};
    for (int sign = 0; sign < int(Sign::COUNT); ++sign)
        if (signs[sign]) std::fprintf(stderr, "%s %ld\n", names[sign], signs[sign]);
    std::string sites;
    for (auto [caller, own] : leaning) sites += located({caller, own});
    std::fprintf(stderr, "leaning %s\n", sites.c_str());
    std::fprintf(stderr, "steps %ld\nbound %d\nbase %zu\n", steps_taken, launch_bound, size_t(__executable_start));
    if (std::FILE* file = std::fopen(coverage_file, "wb"))
        std::fwrite(coverage.data(), 1, coverage.size(), file), std::fclose(file);
}

void fault(Fault kind, const std::string& message) {
    const char* kinds[] = {"sync", "memory", "hang", "unsupported"};
    finish_reports();
    std::fprintf(stderr, "%s %s\n", kinds[int(kind)], message.c_str());
    _exit(1);
}

void doubt(const std::string& reason) {
    static bool said;
    if (!said) std::fprintf(stderr, "doubt %s\n", reason.c_str());
    said = true;
}

void notice(Sign sign) { ++signs[int(sign)]; }

void notice_leaning(Site site) { leaning.insert({site.caller, site.own}); }

void note_launch_bound(int threads) { launch_bound = threads; }

void cover(uintptr_t address, int company) { coverage[address - uintptr_t(__executable_start)] |= company; }

std::string located(const Position& position) {
    std::ostringstream text;
    for (auto address = position.rbegin(); address != position.rend(); ++address)
        text << ' ' << std::hex << *address - 1;
    return "{" + text.str() + "}";
}

std::string thread_name(int id) { return "thread " + std::to_string(id) + " of block " + std::to_string(block_number); }

}  // namespace simt
