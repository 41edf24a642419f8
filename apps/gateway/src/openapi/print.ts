// Prints the OpenAPI document. The controllers get empty stand-ins for their services, so no store is needed.
import 'reflect-metadata';
import { Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { GatewayModule } from '../gateway.module.js';
import { createDocument } from './document.js';

const controllers = Reflect.getMetadata('controllers', GatewayModule) as Type[];
const services = controllers.flatMap(
  (controller) => Reflect.getMetadata('design:paramtypes', controller) as Type[],
);

@Module({ controllers, providers: services.map((provide) => ({ provide, useValue: {} })) })
class RoutesModule {}

const app = await NestFactory.create(RoutesModule, new FastifyAdapter(), { logger: ['error'] });
process.stdout.write(JSON.stringify(createDocument(app)));
