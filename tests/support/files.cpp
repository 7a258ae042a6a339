#include "tests/support/files.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "kernels/runtime/error.hpp"

namespace recon::testing {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "recon-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create {}", pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const std::string& name, const std::string& content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

std::vector<std::string> TempFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : fs::directory_iterator(path_)) found.push_back(entry.path().filename());
  std::ranges::sort(found);
  return found;
}

std::string read_bytes(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

fs::path source_file(const std::string& name) { return fs::path(RECON_SOURCE_DIR) / name; }

fs::path data_file(const std::string& name) {
  const char* const folder = std::getenv("RECON_DATA");
  if (folder == nullptr || !fs::exists(fs::path(folder) / name)) return {};
  return fs::absolute(fs::path(folder) / name);
}

Outcome run_recon(const TempFolder& folder, const std::string& arguments,
                  const std::string& before) {
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / "recon";
  const TempFolder streams;
  const std::string command =
      fmt::format("cd '{0}' && ({1} '{2}' {3}) >'{4}/out' 2>'{4}/err'", folder.path().string(),
                  before, program.string(), arguments, streams.path().string());
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_bytes(streams / "out"), read_bytes(streams / "err")};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no InputError";
}

}  // namespace recon::testing
