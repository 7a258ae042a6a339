#include "io/outputs/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "io/hdf5/hdf5.hpp"
#include "io/images/png.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) throw InputError("{}: {}; check the path", path.string(), error.message());
  return resolved;
}

void require_writable_folder(const fs::path& target, const fs::path& shown) {
  fs::path folder = target.parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  if (!fs::is_directory(folder)) errno = ENOTDIR;
  if (!fs::is_directory(folder) || access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError("{}: cannot write in {}: {}; choose another output", shown.string(),
                     folder.string(), std::strerror(errno));
  }
}

/// Removes what killed runs left. The names end in the writer's process number.
void remove_abandoned(const fs::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(prefix)) continue;
    const int process = std::atoi(name.c_str() + prefix.size());
    if (process > 0 && kill(process, 0) != 0 && errno == ESRCH) fs::remove_all(entry, ignored);
  }
}

/// Without this, a power cut could keep the renaming and lose the bytes.
void force_to_disk(const fs::path& path) {
  const auto force = fs::is_directory(path) ? syncfs : fsync;  // one wait for all its files
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || force(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0 && error != EINVAL)  // which is how a file system says that it cannot
    throw fs::filesystem_error("fsync", {error, std::system_category()});
}

/// A folder cannot be renamed onto a full one, which therefore steps aside first.
void move_into_place(const fs::path& partial, const fs::path& target) {
  if (!fs::is_directory(target)) return fs::rename(partial, target);
  const fs::path earlier = partial.string() + "-earlier";
  std::error_code error;
  fs::rename(target, earlier);
  fs::rename(partial, target, error);
  if (error) {
    fs::rename(earlier, target);
    throw fs::filesystem_error("rename", error);
  }
  fs::remove_all(earlier, error);
}

}  // namespace

bool is_own_hdf5_or_png(const fs::path& path) {
  return fs::is_regular_file(path) && (png_written_by_recon(path) || hdf5::written_by_recon(path));
}

std::string first_bytes(const fs::path& path, std::size_t count) {
  if (!fs::is_regular_file(path)) return {};
  std::string bytes(count, '\0');
  bytes.resize(
      std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

OutputFile::OutputFile(fs::path path, const std::vector<fs::path>& in_use, Recogniser is_own)
    : path_(std::move(path)), is_own_(std::move(is_own)) {
  if (!path_.has_filename()) {
    throw InputError("the output '{}' has no file name; add one", path_.string());
  }
  target_ = resolve(path_);
  for (const fs::path& other : in_use) {
    std::error_code absent;
    if (!other.empty() && (resolve(other) == target_ || fs::equivalent(other, target_, absent))) {
      throw InputError("{}: this run already reads or writes that file; choose another output",
                       path_.string());
    }
  }
  require_replaceable();
  require_writable_folder(target_, path_);
}

OutputFile OutputFile::of_kind(const FileKind& kind) const {
  OutputFile output = *this;
  output.kind_ = &kind;
  output.require_replaceable();
  return output;
}

void OutputFile::require_replaceable() const {
  if (!fs::exists(fs::symlink_status(target_))) return;
  if (!is_own_(target_)) {
    throw InputError(
        "{} exists and recon did not write it as such an output; move it or choose another",
        path_.string());
  }
  if (kind_ != nullptr && !kind_->matches(target_)) {
    throw InputError(
        "{} is not {}, and an output replaces only its own kind; move it or choose another output",
        path_.string(), kind_->name);
  }
  if ((fs::status(target_).permissions() & fs::perms::owner_write) == fs::perms::none) {
    throw InputError("{} is read-only; move it or choose another output", path_.string());
  }
}

void OutputFile::write(const std::function<void(const fs::path&)>& fill) const {
  const fs::path folder = target_.parent_path();
  const std::string prefix = '.' + target_.filename().string().substr(0, 200) + ".recon-partial-";
  const fs::path partial = folder / (prefix + std::to_string(getpid()));
  std::error_code ignored;
  try {
    fs::create_directories(folder);
    remove_abandoned(folder, prefix);
    fs::remove_all(partial);
    fill(partial);
    require_replaceable();  // something may have appeared during the run
    if (fs::exists(target_)) {
      force_to_disk(partial);
      fs::permissions(partial, fs::status(target_).permissions(), ignored);
    }
    move_into_place(partial, target_);
  } catch (const fs::filesystem_error& error) {
    fs::remove_all(partial, ignored);
    throw Error("{}: cannot write: {}", path_.string(), error.code().message());
  } catch (...) {
    fs::remove_all(partial, ignored);
    throw;
  }
}

void OutputFile::write_hdf5(const std::function<void(const hdf5::File&)>& fill) const {
  write([&](const fs::path& partial) {
    hdf5::File file = hdf5::File::create(partial, path_);
    fill(file);
    file.close();
  });
}

void OutputFile::write_pieces(const std::vector<std::string_view>& pieces) const {
  write([&](const fs::path& partial) {
    std::ofstream file(partial, std::ios::binary);
    for (const std::string_view bytes : pieces) file << bytes;
    file.close();
    if (!file) throw Error("{}: cannot write: {}", path_.string(), std::strerror(errno));
  });
}

}  // namespace recon
