// The `authors` LGD of docs/method.md on the authors' libraries: a reference for Eigen's
// eigenvector signs, and a speed baseline (f64, OpenMP, two neighbour searches).
//
//   apt-get install libeigen3-dev libnanoflann-dev
//   g++ -O3 -DNDEBUG -fopenmp -I/usr/include/eigen3 lgd_eigen.cpp -o lgd_eigen
//   ./lgd_eigen < xyz.txt > lgd.txt      # seconds spent, without I/O, go to stderr
#include <omp.h>

#include <Eigen/Dense>
#include <cstdio>
#include <nanoflann.hpp>
#include <vector>

using Rows = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;
constexpr int SCALES[3] = {20, 41, 82};

int main() {
  std::vector<double> values;
  for (double value; std::scanf("%lf", &value) == 1;) values.push_back(value);
  const long count = values.size() / 3;
  const Rows points = Eigen::Map<Rows>(values.data(), count, 3);

  const double start = omp_get_wtime();
  const nanoflann::KDTreeEigenMatrixAdaptor<Rows> tree(3, std::cref(points), 10);
  std::vector<Rows> normals(3, Rows(count, 3));
  Rows omega(count, 3);

#pragma omp parallel for schedule(dynamic, 64)
  for (long i = 0; i < count; i++) {
    long near[82];
    double squared[82];
    tree.query(&values[3 * i], 82, near, squared);
    for (int s = 0; s < 3; s++) {
      Eigen::MatrixXd patch(SCALES[s], 3);
      for (int j = 0; j < SCALES[s]; j++) patch.row(j) = points.row(near[j]);
      const Eigen::MatrixXd centred = patch.rowwise() - patch.colwise().mean();
      const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> pca(centred.transpose() * centred);
      normals[s].row(i) = pca.eigenvectors().col(0).normalized();
    }
  }

#pragma omp parallel for schedule(dynamic, 64)
  for (long i = 0; i < count; i++) {
    long near[82];
    double squared[82];
    tree.query(&values[3 * i], 82, near, squared);
    for (int s = 0; s < 3; s++) {
      Eigen::MatrixXd weighted(SCALES[s], 3);
      for (int j = 0; j < SCALES[s]; j++) {
        const Eigen::RowVector3d delta = normals[s].row(near[j]) - normals[s].row(i);
        weighted.row(j) = delta.norm() * delta;
      }
      const Eigen::VectorXd mu =
          Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(weighted.transpose() * weighted).eigenvalues();
      omega(i, s) = mu.sum() == 0 ? 0 : 1 - mu(2) / mu.sum();
    }
  }
  std::fprintf(stderr, "%.3f\n", omp_get_wtime() - start);
  for (long i = 0; i < count; i++) std::printf("%.7g %.7g %.7g\n", omega(i, 0), omega(i, 1), omega(i, 2));
}
