import { Controller } from '@nestjs/common';

@Controller('v1')
export class MemoryController {}
