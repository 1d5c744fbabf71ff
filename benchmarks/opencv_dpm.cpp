// The peer for `make bench`: opencv_dpm MODEL.xml IMAGE... prints the cascade's median seconds per frame.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <opencv2/dpm.hpp>
#include <opencv2/imgcodecs.hpp>

int main(int count, char** arguments) {
  if (count < 3) return 2;
  cv::setNumThreads(1);
  const auto cascade = cv::dpm::DPMDetector::create({arguments[1]});
  if (cascade->isEmpty()) return 1;

  std::vector<std::chrono::duration<double>> times;
  std::for_each(arguments + 2, arguments + count, [&](const char* path) {
    cv::Mat frame = cv::imread(path);
    std::vector<cv::dpm::DPMDetector::ObjectDetection> people;
    const auto before = std::chrono::steady_clock::now();
    cascade->detect(frame, people);
    times.push_back(std::chrono::steady_clock::now() - before);
  });
  const auto middle = times.begin() + times.size() / 2;
  std::nth_element(times.begin(), middle, times.end());
  std::cout << middle->count() << "\n";
}
