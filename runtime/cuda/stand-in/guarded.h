#pragma once
#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>

// Owns memory between two pages that fault. It ends as near to the second as its alignment allows,
// and starts as NaNs.
class Guarded {
 public:
  Guarded(size_t bytes, size_t alignment) : bytes_(bytes), pages_(round_up(bytes, PAGE)) {
    void* mapping = mmap(nullptr, pages_ + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) abort();
    first_page_ = static_cast<char*>(mapping) + PAGE;
    start_ = first_page_ + pages_ - round_up(bytes, alignment);
    set_reachable(true);
    spoil();
  }

  Guarded(const Guarded&) = delete;
  ~Guarded() { munmap(first_page_ - PAGE, pages_ + 2 * PAGE); }

  char* start() const { return start_; }
  size_t bytes() const { return bytes_; }
  bool holds(const char* from, size_t count) const { return from >= start_ && from + count <= start_ + bytes_; }
  void spoil() { memset(start_, 0xff, bytes_); }
  void set_reachable(bool on) { mprotect(first_page_, pages_, on ? PROT_READ | PROT_WRITE : PROT_NONE); }

 private:
  static constexpr size_t PAGE = 4096;
  static size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

  size_t bytes_, pages_;
  char *first_page_, *start_;
};
