import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '#config';

export function serveOpenApi(app: INestApplication): void {
  const about = new DocumentBuilder()
    .setTitle('Skillyard')
    .setDescription("Runs AI agents' skills safely. `x-access` lists the roles that may use a route.")
    .setVersion(VERSION)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'key' })
    .build();
  SwaggerModule.setup('docs', app, () => SwaggerModule.createDocument(app, about), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Skillyard API',
    swaggerOptions: { validatorUrl: null },
  });
}
