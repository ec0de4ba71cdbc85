# From the root of a clone: docker build --file deploy/Dockerfile --tag handbrain .
FROM node:24.19.0-bookworm-slim AS base
WORKDIR /app

FROM base AS build
COPY . .
# A copy keeps the clone's modes, which may let only its owner read.
RUN npm ci --ignore-scripts --no-audit --no-fund \
  && npx tsc -b apps/cli libs/testing \
  && node scripts/bundle.js \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm examples/package.json examples/tsconfig.json \
  && chmod -R a+rX .

FROM base
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/dist dist
COPY --from=build /app/examples examples
# A new volume takes its owner from the folder that it is mounted on.
RUN ln -s /app/dist/bundle/main.js /usr/local/bin/handbrain \
  && install -d -o 1000 -g 1000 /artifacts
ENV HANDBRAIN_ARTIFACTS=/artifacts
ENV NODE_ENV=production
# By number, or Kubernetes cannot tell that it is not root.
USER 1000:1000
ENTRYPOINT ["handbrain"]
