FROM node:24-slim AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts \
  && npx tsc -b apps/cli libs/testing \
  && node scripts/bundle.js \
  && npm prune --omit=dev --ignore-scripts \
  && rm examples/package.json examples/tsconfig.json

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/examples examples
ENV NODE_ENV=production
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o node -g node /artifacts
ENV HANDBRAIN_ARTIFACTS=/artifacts
USER node
ENTRYPOINT ["node", "/app/dist/bundle/main.js"]
