FROM node:24-trixie-slim AS build
WORKDIR /app
COPY . .
# One step, so that no layer has to store the development packages.
RUN npm ci --ignore-scripts && node bin/build.js \
 && npm prune --ignore-scripts --omit=dev --omit=optional && rm -rf node_modules/.cache /root/.npm

FROM node:24-trixie-slim
WORKDIR /app
ENV NODE_ENV=production UV_THREADPOOL_SIZE=16
COPY --from=build /app/node_modules node_modules
COPY package.json ./
COPY infra infra
COPY examples examples
COPY prisma/migrations prisma/migrations
COPY --from=build /app/dist dist
COPY infra/compose/skillyard infra/compose/skillyard-service /usr/local/bin/
USER node
CMD ["skillyard-service", "gateway"]
