// Times OpenCV, and a plain loop, for the benchmark suite:
//   peer-opencv cpu|opencl OPERATION WIDTH HEIGHT TYPE CHANNELS INPUT RESULT [MODEL]
// Prints the median in ms by the host's clock, then the device's name.
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR < 5
#include <opencv2/objdetect.hpp>
#else
#include <opencv2/xobjdetect.hpp>
#endif

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>

namespace {

constexpr int copies = 3;

void plain_max(const cv::Mat &in, cv::Mat &out) {
    out.create(in.rows / 2, in.cols / 2, CV_32F);
    for (int y = 0; y < out.rows; y++) {
        const float *upper = in.ptr<float>(2 * y), *lower = in.ptr<float>(2 * y + 1);
        float *row = out.ptr<float>(y);
        for (int x = 0; x < out.cols; x++)
            row[x] = std::max(std::max(upper[2 * x], upper[2 * x + 1]),
                              std::max(lower[2 * x], lower[2 * x + 1]));
    }
}

using Operation = std::function<void(cv::InputArray, cv::OutputArray)>;

// 32-bit integers are OpenCV's fastest sums of bytes; it sums 16-bit samples only as floats.
Operation sums(int axis) {
    return [axis](cv::InputArray in, cv::OutputArray out) {
        cv::reduce(in, out, axis, cv::REDUCE_SUM, in.depth() == CV_8U ? CV_32S : CV_64F);
    };
}

Operation detect(const char *model) {
    auto classifier = cv::makePtr<cv::CascadeClassifier>(model);
    return [classifier](cv::InputArray in, cv::OutputArray out) {
        std::vector<cv::Rect> boxes;
        classifier->detectMultiScale(in, boxes);
        cv::Mat(boxes).copyTo(out);
    };
}

Operation find(const std::string &name, const char *model) {
    if (name == "detect")
        return detect(model);
    auto clahe = cv::createCLAHE(2, {8, 8});
    const std::map<std::string, Operation> operations = {
        {"equalize", [](auto &in, auto &out) { cv::equalizeHist(in, out); }},
        {"clahe", [clahe](auto &in, auto &out) { clahe->apply(in, out); }},
        {"column_sums", sums(0)},
        {"row_sums", sums(1)},
        {"integral", [](auto &in, auto &out) { cv::integral(in, out, CV_32S); }},
        {"plain_max", [](auto &in, auto &out) { plain_max(in.getMat(), out.getMatRef()); }},
    };
    return operations.at(name);
}

template <class Image> double measure(const Operation &run, const cv::Mat &input, cv::Mat &result) {
    using Clock = std::chrono::steady_clock;
    Image inputs[copies], outputs[copies];
    for (Image &each : inputs)
        input.copyTo(each);
    std::vector<double> times;
    double total = 0;
    for (int i = -copies; i < 5 || (i < 201 && total < 300); i++) {
        auto start = Clock::now();
        run(inputs[(i + copies) % copies], outputs[(i + copies) % copies]);
        if (cv::ocl::useOpenCL())
            cv::ocl::finish();
        if (i >= 0) {
            times.push_back(
                std::chrono::duration<double, std::milli>(Clock::now() - start).count());
            total += times.back();
        }
    }
    outputs[0].copyTo(result);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

} // namespace

int main(int count, char **words) {
    if (count < 9)
        return 2;
    bool on_device = std::string(words[1]) == "opencl";
    cv::ocl::setUseOpenCL(on_device);
    if (on_device && !cv::ocl::useOpenCL())
        return 2;
    const std::map<std::string, int> depths = {{"u8", CV_8U}, {"u16", CV_16U}, {"f32", CV_32F}};
    cv::Mat input(std::stoi(words[4]), std::stoi(words[3]),
                  CV_MAKETYPE(depths.at(words[5]), std::stoi(words[6])));
    if (!std::ifstream(words[7]).read(input.ptr<char>(), input.total() * input.elemSize()))
        return 2;
    Operation run = find(words[2], words[9]);
    cv::Mat result;
    double time =
        on_device ? measure<cv::UMat>(run, input, result) : measure<cv::Mat>(run, input, result);
    std::ofstream(words[8]).write(reinterpret_cast<const char *>(result.data),
                                  result.total() * result.elemSize());
    std::cout << time << '\n' << (on_device ? cv::ocl::Device::getDefault().name() : "cpu") << '\n';
}
