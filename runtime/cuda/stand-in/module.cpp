#include "module.h"

#include <dlfcn.h>
#include <elf.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

namespace {

const std::string SOURCE_MARK = "\n//| ";

std::string source_of(const std::string& ptx) {
  std::string source;
  for (size_t at = ptx.find(SOURCE_MARK); at != std::string::npos; at = ptx.find(SOURCE_MARK, at)) {
    at += SOURCE_MARK.size();
    source += ptx.substr(at, ptx.find('\n', at) - at) + "\n";
  }
  return source;
}

bool succeeds(std::vector<const char*> command) {
  command.push_back(nullptr);
  pid_t child;
  int status;
  return posix_spawnp(&child, command[0], nullptr, nullptr, const_cast<char**>(command.data()), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

Image::Image(const char* bytes) {
  const char* text = bytes;
  if (strncmp(bytes, ELFMAG, SELFMAG) == 0) {
    auto* elf = reinterpret_cast<const Elf64_Ehdr*>(bytes);
    is_cubin = true;
    architecture = (elf->e_ident[EI_ABIVERSION] >= 8 ? elf->e_flags >> 8 : elf->e_flags) & 0xff;
    text += std::max(elf->e_shoff + elf->e_shnum * elf->e_shentsize, elf->e_phoff + elf->e_phnum * elf->e_phentsize);
  } else {
    const char* target = strstr(text, ".target sm_");
    is_cubin = strstr(text, "// No kernels in this cubin") == text;
    architecture = target ? atoi(target + strlen(".target sm_")) : 0;
  }
  int major, minor;
  const char* stated = strstr(text, "release ");
  if (stated && sscanf(stated, "release %d.%d", &major, &minor) == 2) release = 1000 * major + 10 * minor;
  source = source_of(text);
}

void* load_kernels(const Image& image, long optimization) {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(&source_of), &self);
  std::string library = self.dli_fname, folder = library.substr(0, library.rfind('/'));
  if (image.source.empty()) return nullptr;
  const std::string& source = image.source;
  std::string form = image.architecture == 75 ? "750" : "800", define = "-D__CUDA_ARCH__=" + form;
  std::string level = "-O" + std::to_string(optimization);
  std::string compiled = folder + "/" + std::to_string(std::hash<std::string>()(source + form)) + level + ".so";
  if (access(compiled.c_str(), R_OK) != 0) {
    std::string draft = compiled + "." + std::to_string(getpid()), text = draft + ".cpp", header = folder + "/device.h";
    FILE* file = fopen(text.c_str(), "w");
    if (!file) return nullptr;
    fputs(source.c_str(), file);
    fclose(file);
    if (!succeeds({"g++", "-std=c++17", level.c_str(), define.c_str(), "-pipe", "-w", "-fno-strict-aliasing", "-fno-exceptions", "-shared", "-fPIC",
                   "-include", header.c_str(), text.c_str(), library.c_str(), "-o", draft.c_str()})) {
      return nullptr;
    }
    remove(text.c_str());
    rename(draft.c_str(), compiled.c_str());
  }
  return dlopen(compiled.c_str(), RTLD_NOW | RTLD_LOCAL);
}
