FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --omit=dev --omit=optional && mv node_modules /runtime_modules \
 && npm ci --ignore-scripts
COPY . .
RUN node bin/build.js

FROM node:24-trixie-slim
WORKDIR /app
ENV NODE_ENV=production
COPY --from=build /runtime_modules node_modules
COPY package.json ./
COPY infra infra
COPY examples examples
COPY prisma/migrations prisma/migrations
COPY --from=build /app/dist dist
COPY infra/compose/skillyard infra/compose/skillyard-service /usr/local/bin/
USER node
CMD ["skillyard-service", "gateway"]
