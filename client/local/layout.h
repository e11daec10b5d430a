// What lies where in a folder of results: a run's, or a sweep's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pinnion::client {

// Where job.yaml goes if the user has a file of that name there.
inline constexpr char kFilledJobFile[] = "job.filled.yaml";
inline constexpr char kReportFile[] = "report.html";
// A sweep's tables.
inline constexpr char kSweepFile[] = "sweep.csv";
inline constexpr char kRunsFile[] = "runs.csv";

// The job that gave a run's results.
std::filesystem::path JobFileIn(const std::filesystem::path& folder);

bool IsRun(const std::filesystem::path& folder);
bool IsSweep(const std::filesystem::path& folder);

// Of a sweep's run, counted from 0.
std::filesystem::path RunFolder(const std::filesystem::path& sweep, size_t run);
// Those that hold results, in their order.
std::vector<std::filesystem::path> RunFoldersIn(const std::filesystem::path& sweep);

// Its own name, even if the path is "." or ends with a slash.
std::string FolderName(const std::filesystem::path& folder);

}  // namespace pinnion::client
