#include "jobs.h"

#include <gtest/gtest.h>
#include <pixact/compiler.h>
#include <pixact/jpeg.h>
#include <pixact/stages.h>
#include <pixact/surface.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "cli/examples.h"

namespace pixact::test {
namespace {

using enum SampleType;

std::int64_t room_for(const ConstView& image) {
  constexpr int kAlignment = 256;
  return (image.row_bytes() * image.height / kAlignment + 1) * kAlignment;
}

View as_row(void* data, std::int64_t bytes, Memory memory) {
  return {data, static_cast<int>(bytes), 1, bytes, u8, 1, memory};
}

}  // namespace

bool is_long_run() {
  const char* setting = std::getenv("PIXACT_TEST_LONG");
  return setting != nullptr && *setting != '\0';
}

bool has_gpu() {
  EXPECT_TRUE(gpu_count() > 0 || std::getenv("PIXACT_REQUIRE_GPU") == nullptr) << "there is no GPU";
  return gpu_count() > 0;
}

Jobs::Jobs(Memory memory, int step) : memory_(memory) {
  add_operations(step);
  add_others();
}

ConstView Jobs::noise(Role role, const Shape& shape) {
  Image& image = images_[{role, shape.size.width, shape.size.height, shape.type, shape.channels}];
  if (image.view().empty()) {
    std::minstd_rand random(images_.size());
    image = clone(cli::noise(shape, random), memory_);
  }
  return image;
}

void Jobs::add_operations(int step) {
  for (std::size_t index = 0; index < cli::operation_count(); ++index) {
    int cases = 0;
    cli::for_each_case(
        index, [&](const std::shared_ptr<cli::Example>& example, const Shape& input) {
          if (cases++ % step != 0) return;
          example->set_arguments(input,
                                 [&](const Shape& shape) { return noise(Role::argument, shape); });
          const ConstView source = noise(Role::source, input);
          Job& job = jobs_.emplace_back();
          job.name = example->facts().name + example->more_flags() + " on " +
                     std::to_string(input.channels) + " of " + std::string(name_of(input.type));
          for (const Shape& shape : example->operation().result_shapes(source)) {
            job.before.push_back(noise(Role::result, shape));
          }
          job.run = [example, source](std::span<const View> results, Stream stream) {
            example->operation().run(source, results, stream);
          };
        });
  }
}

void Jobs::add_others() {
  const ConstView photo = noise(Role::source, {cli::kExampleSize, u8, 3});
  const auto add = [&](const char* name, const Shape& result, const auto& call) {
    jobs_.push_back({name,
                     {noise(Role::result, result)},
                     [call](std::span<const View> results, Stream on) { call(results[0], on); }});
  };
  for (const bool optimize : {true, false}) {
    add("JPEG", {{1 << 20, 1}}, [photo, optimize](const View& result, Stream stream) {
      JpegFile file = encode_jpeg(photo, {.optimize = optimize}, stream);
      const ConstView bytes = as_row(file.data(), std::ssize(file), Memory::host);
      copy(bytes, result.region({0, 0, bytes.width, 1}), {}, stream);
    });
  }
  const Pipeline pipeline{stages::resize({300, 200}, {.antialias = false}), stages::cast(f32)};
  add("a pipeline", {{300, 200}, f32, 3}, [photo, pipeline](const View& result, Stream stream) {
    pipeline.run(photo, result, stream);
  });
  if (memory_ == Memory::device && kernel_compiler().empty()) return;
  add("a surface", {{48, 32}, u8, 3},
      [scene = surface::gallery("torus")](const View& result, Stream stream) {
        surface::render(scene, {result}, {.antialias = 1}, stream);
      });
}

Workspace::Workspace(const Jobs& jobs) {
  std::int64_t most = 0;
  for (const Job& job : jobs.all()) {
    std::int64_t bytes = 0;
    for (const ConstView& image : job.before) bytes += room_for(image);
    most = std::max(most, bytes);
  }
  room_ = Image({static_cast<int>(most), 1}, u8, 1, jobs.memory());
  on_host_ = Image(room_.size(), u8);
}

void Workspace::queue(const Job& job, Stream stream) {
  results_.clear();
  std::byte* next = room_.view().at(0, 0);
  for (const ConstView& image : job.before) {
    results_.push_back({next, image.width, image.height, image.row_bytes(), image.type,
                        image.channels, room_.memory()});
    copy(image, results_.back(), {}, stream);
    next += room_for(image);
  }
  job.run(results_, stream);
}

std::size_t Workspace::digest(Stream stream) {
  std::size_t digest = 0;
  for (const View& result : results_) {
    const std::int64_t bytes = result.row_bytes() * result.height;
    void* data = result.data;
    if (result.memory == Memory::device) {
      data = on_host_.view().data;
      copy(as_row(result.data, bytes, Memory::device), as_row(data, bytes, Memory::host), {},
           stream);
    }
    const std::string_view content(static_cast<const char*>(data), bytes);
    digest = 31 * digest + std::hash<std::string_view>{}(content);
  }
  return digest;
}

}  // namespace pixact::test
