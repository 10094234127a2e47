BEGIN TRANSACTION;
CREATE TABLE "accelerator_requests" (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	unbound_at DATETIME, delete_due BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id)
);
INSERT INTO "accelerator_requests" VALUES(1,'b0b332fb-d8aa-4a2e-b946-6bca0422da00',NULL,1,0,'2027-01-02 09:14:16.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(2,'7fbfeed7-7b68-4e4b-88af-eaf6d9147d18',NULL,2,0,'2027-01-02 09:14:17.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(3,'af5eb12d-bdfc-4406-98d9-c9c367d51c9f',NULL,3,0,'2027-01-02 09:14:18.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(4,'e8349552-b366-48ba-b090-ca776e0efd0c',NULL,3,0,'2027-01-02 09:14:18.000000',NULL,NULL,0);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE "attachments" (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	request_id INTEGER, 
	device_id INTEGER, 
	pending VARCHAR(36), 
	unit INTEGER, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	hostname VARCHAR(255), 
	provider_uuid VARCHAR(36), 
	resource_class VARCHAR(255), 
	properties TEXT, 
	handle_type VARCHAR(255), 
	handle_uuid VARCHAR(36), 
	handle_address VARCHAR(255), 
	mdev_type VARCHAR(255), 
	physical_network VARCHAR(255), 
	companions TEXT, 
	start INTEGER, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255) NOT NULL, 
	model VARCHAR(512), 
	serial VARCHAR(255), 
	path VARCHAR(255), 
	keeps_data BOOLEAN NOT NULL, 
	needs_cleaning BOOLEAN NOT NULL, 
	unallocated BOOLEAN NOT NULL, 
	domainless_since DATETIME, 
	card_left BOOLEAN NOT NULL, 
	bound_at DATETIME, 
	unbound_at DATETIME, 
	audited_at DATETIME, 
	ended_at DATETIME, ordered BOOLEAN DEFAULT 0 NOT NULL, failure TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_attachments0request_id UNIQUE (request_id), 
	CONSTRAINT uniq_attachments0uuid UNIQUE (uuid), 
	CONSTRAINT fk_attachments_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT uniq_attachments0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT fk_attachments_request_id FOREIGN KEY(request_id) REFERENCES accelerator_requests (id)
);
INSERT INTO "attachments" VALUES(1,'2027-01-02 09:14:16.000000','2027-01-02 09:14:16.000000','46b974c2-c9fe-47ee-99bb-cc0bc29912b6',1,6,NULL,0,'932dd109-9e17-40a0-9bdf-f7934062e8fd',NULL,'released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d','PGPU','{}','PCI','e0f7df31-8793-43e2-b3c8-7fc6cc535469','0000:3b:00.0',NULL,NULL,'[]',NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:3b/00.0',0,0,0,NULL,0,'2027-01-02 09:14:16.000000',NULL,'2027-01-02 09:14:16.000000',NULL,0,NULL,'10de:1eb8',NULL);
INSERT INTO "attachments" VALUES(2,'2027-01-02 09:14:17.000000','2027-01-02 09:14:17.000000','6408b717-9c5e-4bc6-b80d-b508de5b50cc',2,10,NULL,0,'38b34892-bbd9-4674-8677-fff291c3a909',NULL,'released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3','VGPU','{}','MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,NULL,NULL,'8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:d8/00.0',0,0,0,NULL,0,'2027-01-02 09:14:17.000000',NULL,'2027-01-02 09:14:17.000000',NULL,0,NULL,'10de:1eb8','T4-4Q');
INSERT INTO "attachments" VALUES(3,'2027-01-02 09:14:18.000000','2027-01-02 09:14:18.000000','072929c3-63a0-416e-ab92-5883a9e4474d',3,1,NULL,0,'28b99aa3-4912-4d88-8253-003fc11e01a9',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','be25839c-b559-4bac-b223-ec82b746b939','0000:00:1c.0',NULL,NULL,'[]',NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1c.0',0,0,0,NULL,0,'2027-01-02 09:14:18.000000',NULL,'2027-01-02 09:14:18.000000',NULL,0,NULL,'1d0f:7064',NULL);
INSERT INTO "attachments" VALUES(4,'2027-01-02 09:14:18.000000','2027-01-02 09:14:18.000000','65a108ff-18d1-480e-b120-10dbe3615cd3',4,2,NULL,0,'28b99aa3-4912-4d88-8253-003fc11e01a9',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','69f28453-c1a4-4ccb-8858-bc1fb5b2d179','0000:00:1d.0',NULL,NULL,'[]',NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1d.0',0,0,0,NULL,0,'2027-01-02 09:14:18.000000',NULL,'2027-01-02 09:14:18.000000',NULL,0,NULL,'1d0f:7064',NULL);
CREATE TABLE attributes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	device_id INTEGER NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attributes_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE, 
	CONSTRAINT uniq_attributes0device_id_by_operator_key UNIQUE (device_id, by_operator, "key"), 
	CONSTRAINT uniq_attributes0uuid UNIQUE (uuid)
);
INSERT INTO "attributes" VALUES(1,'0a4d341d-11ff-478e-8540-69cb09ae4744',1,0,'cores','4','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(2,'e3b2c02e-1e8a-4090-b7c9-e24a1ca44915',1,0,'iommu_group','1448','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(3,'bc212931-5c80-4fe7-9caf-7fae299f21b2',1,0,'memory_mib','8192','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(4,'6db3e1b8-5fcd-48a3-a021-66e2f8dad6bc',1,0,'pci_class','0880','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(5,'5e7a996f-d922-4565-a1c0-5d7c30ce2322',1,0,'physical_path','0000:00/1c.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(6,'193b7b67-0f28-46e1-988d-8554bda14059',1,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(7,'612a4d45-50e3-4d9d-8d25-3b0d9bc3052d',1,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(8,'0c36a7e1-5d14-4603-b43d-549adfa0b905',1,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(9,'1ad0275d-a248-48d2-8690-9bd011e168a4',2,0,'cores','4','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(10,'269b8e8e-2d67-4c32-93e2-683dc4197f0b',2,0,'iommu_group','1464','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(11,'db3ccc1a-f750-44d9-beec-6cb4153ff340',2,0,'memory_mib','8192','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(12,'c534ee45-c981-46a3-8eed-6a9f73daabe6',2,0,'pci_class','0880','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(13,'642ff999-e00a-47e7-aa58-05ba5c1d2001',2,0,'physical_path','0000:00/1d.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(14,'b7dd036d-cb68-4896-a2f9-8b5b8feae360',2,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(15,'86cfdc11-7ae2-4a0d-a672-2c2911afa961',2,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(16,'9d0c0954-0925-4953-b640-423847005cc7',2,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(17,'e8868dc6-ccc5-4e6d-b8be-4a587c6a48a3',3,0,'cores','4','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(18,'1e0ef379-1f58-4178-b9dc-263f7deebfa2',3,0,'iommu_group','1480','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(19,'24d1f250-50a7-405c-b348-7aa9066f3f79',3,0,'memory_mib','8192','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(20,'a3feb152-b179-4323-9d90-f47b286d0a76',3,0,'pci_class','0880','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(21,'53aab962-d057-44eb-8dea-170e38f56bf3',3,0,'physical_path','0000:00/1e.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(22,'b40344c1-aead-4471-aaba-1e3b402736b1',3,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(23,'1a700ccb-933a-43e2-8cd9-1cd40f7ca194',3,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(24,'f79c07f4-09be-4272-a905-f60a6b59aa96',3,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(25,'45e386a9-9bcc-4e00-b196-b4c36cf0d0f3',4,0,'cores','4','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(26,'cd0d2552-2b0c-440b-a20b-29abf44ae730',4,0,'iommu_group','1496','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(27,'492941d5-25ac-40d6-9585-1fb4d032bda1',4,0,'memory_mib','8192','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(28,'e50f9f6d-d674-4ebb-8229-bd0caf287775',4,0,'pci_class','0880','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(29,'6293fdd5-5310-425c-84a9-73f5ef029f6f',4,0,'physical_path','0000:00/1f.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(30,'6ec0140f-51cc-4535-bc38-df436be7bc64',4,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(31,'adf6a5a0-8b08-474d-ac26-2139f6c8f6b7',4,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(32,'98d771b2-e01b-48e3-86ef-0f54efec58b2',4,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(33,'c0eda7c5-5f73-4e01-9bed-e37653182604',5,0,'fpga_family','intel','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(34,'ff291e6e-16ad-4afb-aa91-01cd39ce5e63',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(35,'c0af9048-abd0-42fe-bfe6-7df7be648729',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(36,'3706366f-ce38-4b54-9ff4-bc0d3908375d',5,0,'iommu_group','99304','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(37,'1c838fd7-aaf3-4cdc-bed8-4e5563f8df41',5,0,'kernel_driver','dfl-pci','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(38,'94ee6532-f399-4792-9d9b-fe374125b1bc',5,0,'management_address','0000:18:00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(39,'6d67a16a-39e5-4431-815e-b8675f3b8fed',5,0,'pci_class','1200','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(40,'4d5e8d5f-1a89-493f-8417-90ad98fa02b8',5,0,'physical_path','0000:18/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(41,'74547a33-a941-48b9-90d2-6f4196220248',5,0,'rc','FPGA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(42,'6bee2d44-b163-4de7-91d9-985503a5a069',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(43,'5cf341be-e230-43ce-90c4-612d40d5891f',5,0,'trait1','CUSTOM_FPGA_INTEL','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(44,'d9ba26de-9ca1-40d3-9917-6a84d065c65c',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(45,'ee496028-4e1c-4ad8-80d1-0a35598acd9d',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(46,'c90dd68c-fd28-4fed-b866-0052abfebbbb',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(47,'2d022d80-ac20-455f-a6de-ee9c5f1f37d4',6,0,'iommu_group','242664','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(48,'97f9c891-be81-4ef1-8e42-d43a5b65e83b',6,0,'pci_class','0302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(49,'f3928196-3b93-4ac9-9257-27fb01ff7994',6,0,'physical_path','0000:3b/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(50,'9a3eae56-da3b-4718-8ff3-8319f1e17f5f',6,0,'rc','PGPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(51,'aab170f9-ab4c-4a0d-83c3-40721237cdcf',6,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(52,'92c6f463-1865-488a-904a-efc161f8f293',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(53,'2cf43e7d-b5c1-48e4-bc44-58e133109f0e',6,0,'trait2','OWNER_CYBORG','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(54,'5f365659-e022-4c6e-be41-c56ee3d4591d',7,0,'iommu_group','386024','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(55,'ce3e068e-c448-47f5-8311-94cc2d43d950',7,0,'pci_class','0302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(56,'50286009-1893-4b5e-947a-6f78794a7204',7,0,'physical_path','0000:5e/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(57,'b3f85e05-48b0-42ba-b79f-f074ce26ce2b',7,0,'rc','PGPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(58,'81bf70f4-bc39-467d-bd0b-94e9e3942a00',7,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(59,'91536f84-69c4-408d-9c28-f060c86a4fb2',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(60,'ce76a42a-3593-4fb4-80f3-a854803911b8',7,0,'trait2','OWNER_CYBORG','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(61,'d8938a7b-0351-4d59-bd43-08d4a05c0ba3',8,0,'iommu_group','549864','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(62,'e19119ca-0b23-4ed9-93fd-6b5e90d30cc0',8,0,'pci_class','0302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(63,'b23f3e4d-cf61-4606-8d24-3ddf42a4df88',8,0,'physical_path','0000:86/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(64,'81158916-98a0-4177-806f-5bd41237c4f9',8,0,'rc','PGPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(65,'34d1b223-4362-43cf-8de1-2366060fb729',8,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(66,'b3e28f93-c27e-4aae-a1a5-bc9fa09bce3e',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(67,'ec438005-2ddd-477c-a0b5-9d8e53f5a1a5',8,0,'trait2','OWNER_CYBORG','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(68,'b4cf8312-74ff-4210-adc6-956e0ed0240d',9,0,'iommu_group','717800','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(69,'ae5b5b42-953f-4ea3-a90a-ef615f15afa4',9,0,'pci_class','0302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(70,'e8bed50d-9036-4344-96a0-16959614ae79',9,0,'physical_path','0000:af/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(71,'788542ba-c760-4927-9ef8-d752531e0ef0',9,0,'rc','PGPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(72,'bf1ea33d-0ed2-48dd-9a5d-d3f27a65e19c',9,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(73,'6db6b909-740c-44ae-916d-cdd532c17886',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(74,'1dd7692f-0965-4519-9875-21093666d998',9,0,'trait2','OWNER_CYBORG','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(75,'193cf71b-0f32-47f3-97f0-0cdcd9df9db2',10,0,'iommu_group','885736','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(76,'23b01746-7abf-4a81-9ee9-5da1a996615c',10,0,'kernel_driver','nvidia','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(77,'a09c513c-1e28-4384-9031-4b7fde96263f',10,0,'pci_class','0302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(78,'cbc68afa-fa28-4d48-9223-de3493b05e8a',10,0,'physical_path','0000:d8/00.0','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(79,'43c7f23b-0993-44a1-a77c-d362b866d816',10,0,'vgpu_name','GRID T4-4Q','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(80,'d6f2bb60-a818-4883-ba6d-a30a576bcffb',10,0,'vgpu_type','nvidia-222','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(81,'a8654b34-6433-4dee-bb48-0e6a3f9833a7',10,0,'rc','VGPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(82,'8d263ffc-258f-42e0-b6a5-8155afc19601',10,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(83,'0aa59fbc-308b-4d4a-85f7-1bfb8321db87',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(84,'608026a7-cb24-410d-be53-5b821d56aae9',10,0,'trait2','OWNER_CYBORG','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(85,'f2dca886-642f-487d-af24-47330685cb16',11,0,'busnum','2','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(86,'756b04f0-d88f-4f5f-835d-5f179c8a7131',11,0,'devnum','2','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(87,'b4daa5da-d84d-440a-82e8-9a69a112f733',11,0,'other_ids','18d1:9302','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(88,'75287a99-e459-4168-ace2-ed131006a5c8',11,0,'physical_path','0000:00/14.0/usb/1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(89,'e71fc611-8d72-4256-a9d9-0228214ea00a',11,0,'speed_mbps','5000','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(90,'5d341e45-93b1-4a22-8a78-bdb560b627df',11,0,'sysfs_name','2-1','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(91,'261447e2-61d9-4b18-99d0-ba95524aefbb',11,0,'rc','CUSTOM_EDGE_TPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(92,'99a1074e-8a21-4aec-8f88-9f587f0bd45e',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2027-01-02 09:14:14.000000',NULL);
INSERT INTO "attributes" VALUES(93,'53dea8d9-e3e9-4625-b6e9-40015f92d12b',5,1,'trait_rack','CUSTOM_RACK_7','2027-01-02 09:14:15.000000',NULL);
CREATE TABLE charges (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	attachment_uuid VARCHAR(36) NOT NULL, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	resource_class VARCHAR(255), 
	model VARCHAR(512), 
	product VARCHAR(255), 
	vgpu_type VARCHAR(255), 
	mdev_type VARCHAR(255), 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	serial VARCHAR(255), 
	began_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	announced BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,'2027-01-02 09:14:16.000000',NULL,'46b974c2-c9fe-47ee-99bb-cc0bc29912b6','932dd109-9e17-40a0-9bdf-f7934062e8fd',NULL,'PGPU','NVIDIA T4','10de:1eb8',NULL,NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host',NULL,'2027-01-02 09:14:16.000000',NULL,0);
INSERT INTO "charges" VALUES(2,'2027-01-02 09:14:17.000000',NULL,'6408b717-9c5e-4bc6-b80d-b508de5b50cc','38b34892-bbd9-4674-8677-fff291c3a909',NULL,'VGPU','NVIDIA T4','10de:1eb8','T4-4Q','nvidia-222','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host',NULL,'2027-01-02 09:14:17.000000',NULL,0);
INSERT INTO "charges" VALUES(3,'2027-01-02 09:14:18.000000',NULL,'072929c3-63a0-416e-ab92-5883a9e4474d','28b99aa3-4912-4d88-8253-003fc11e01a9',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host',NULL,'2027-01-02 09:14:18.000000',NULL,0);
INSERT INTO "charges" VALUES(4,'2027-01-02 09:14:18.000000',NULL,'65a108ff-18d1-480e-b120-10dbe3615cd3','28b99aa3-4912-4d88-8253-003fc11e01a9',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host',NULL,'2027-01-02 09:14:18.000000',NULL,0);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'3a45d290-12a4-4f21-94b8-2ac9fed3b84b','profile-bcf4a399',NULL,'[{"resources:PGPU": "1"}]','2027-01-02 09:14:16.000000',NULL);
INSERT INTO "device_profiles" VALUES(2,'73bbb645-b79b-4104-9567-f532346413d9','profile-8eff8346',NULL,'[{"resources:VGPU": "1"}]','2027-01-02 09:14:17.000000',NULL);
INSERT INTO "device_profiles" VALUES(3,'0335426c-ddb1-4079-a695-a3d6142b6cf4','profile-cfe62db0',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2027-01-02 09:14:18.000000',NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	host_id INTEGER NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	spec TEXT NOT NULL, 
	driver VARCHAR(255) NOT NULL, 
	kind VARCHAR(255) NOT NULL, 
	vendor_id VARCHAR(255) NOT NULL, 
	group_uuid VARCHAR(36), 
	holds TEXT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	shown_fault TEXT, 
	withhold_due VARCHAR(36), 
	programming TEXT, 
	programming_since DATETIME, 
	bitstream_id VARCHAR(36), 
	adopted_mdevs TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, total INTEGER DEFAULT '1' NOT NULL, resource_class VARCHAR(255) DEFAULT '' NOT NULL, model_name VARCHAR(512) DEFAULT '' NOT NULL, health VARCHAR(16) DEFAULT '' NOT NULL, traits TEXT, blocked_units INTEGER DEFAULT '0' NOT NULL, tags TEXT, in_place BOOLEAN, next_spec TEXT, design_unknown BOOLEAN DEFAULT 0 NOT NULL, operators_class VARCHAR(255), stale_turns INTEGER DEFAULT '0' NOT NULL, revision INTEGER, unseen_since DATETIME, shape_classes TEXT, set_sizes TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), mdev_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:14.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:18.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,'','','1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:14.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:14.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000',NULL,1,'FPGA','Intel PAC Arria10','ok',' CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B CUSTOM_FPGA_INTEL CUSTOM_FPGA_INTEL_PAC_ARRIA10 CUSTOM_FPGA_PRODUCT_ID_09C4 CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6 ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','8086:09c4',NULL,NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000',NULL,1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:16.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld','1 fatal PCIe error',NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:15.000000',1,'PGPU','NVIDIA T4','failed',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:15.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}, "host_use": null, "in_use": null, "keeps_data": false, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000','2027-01-02 09:14:17.000000',4,'VGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8_T4_4Q OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,'','','10de:1eb8','T4-4Q','nvidia-222');
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:14:14.000000',NULL,1,'CUSTOM_EDGE_TPU','Edge TPU','unknown',' CUSTOM_USB_EDGE_TPU ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','1a6e:089a',NULL,NULL);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kind VARCHAR(16) NOT NULL, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255), 
	serial VARCHAR(255), 
	instance_uuid VARCHAR(36), 
	user_name VARCHAR(255), 
	hold VARCHAR(16), 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,'2027-01-02 09:14:14.000000',NULL,'appeared','388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1c.0');
INSERT INTO "events" VALUES(2,'2027-01-02 09:14:14.000000',NULL,'appeared','4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1d.0');
INSERT INTO "events" VALUES(3,'2027-01-02 09:14:14.000000',NULL,'appeared','579ca397-a987-526d-93a4-5bde5d375d23','inferentia_0000:00:1e.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1e.0');
INSERT INTO "events" VALUES(4,'2027-01-02 09:14:14.000000',NULL,'appeared','85b945ee-b6d7-5990-b3e0-84984c4bdaac','inferentia_0000:00:1f.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1f.0');
INSERT INTO "events" VALUES(5,'2027-01-02 09:14:14.000000',NULL,'appeared','231b13cd-2624-5492-af88-e42f923150ae','fpga_0000:18:00.0@released-host','8086:09c4',NULL,NULL,NULL,NULL,'8086:09c4, path 0000:18/00.0');
INSERT INTO "events" VALUES(6,'2027-01-02 09:14:14.000000',NULL,'appeared','2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:3b/00.0');
INSERT INTO "events" VALUES(7,'2027-01-02 09:14:14.000000',NULL,'appeared','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:5e/00.0');
INSERT INTO "events" VALUES(8,'2027-01-02 09:14:14.000000',NULL,'appeared','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:86/00.0');
INSERT INTO "events" VALUES(9,'2027-01-02 09:14:14.000000',NULL,'appeared','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:af/00.0');
INSERT INTO "events" VALUES(10,'2027-01-02 09:14:14.000000',NULL,'appeared','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:d8/00.0');
INSERT INTO "events" VALUES(11,'2027-01-02 09:14:14.000000',NULL,'appeared','0439346e-1da3-5391-a254-14f6356e7619','usb_0000:00:14.0-1@released-host','1a6e:089a',NULL,NULL,NULL,NULL,'1a6e:089a, path 0000:00/14.0/usb/1');
INSERT INTO "events" VALUES(12,'2027-01-02 09:14:15.000000',NULL,'disabled','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'disabled','disabled: fan');
INSERT INTO "events" VALUES(13,'2027-01-02 09:14:15.000000',NULL,'withheld','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'fault','1 fatal PCIe error');
INSERT INTO "events" VALUES(14,'2027-01-02 09:14:15.000000',NULL,'withheld','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'missing','missing: it is not there');
CREATE TABLE heartbeats (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	conductor VARCHAR(36) NOT NULL, 
	beat_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_heartbeats0conductor UNIQUE (conductor)
);
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	machine_id VARCHAR(64), 
	root_uuid VARCHAR(36), 
	root_name VARCHAR(255), 
	disabled_reason TEXT, 
	agent_version VARCHAR(64), 
	protocol VARCHAR(16), 
	pass_interval INTEGER NOT NULL, 
	last_seen DATETIME, 
	last_report DATETIME, 
	last_error TEXT, 
	last_error_at DATETIME, 
	failing BOOLEAN NOT NULL, 
	ticket BIGINT NOT NULL, 
	digest VARCHAR(64), 
	verdicts TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	cleaned_drivers TEXT NOT NULL, 
	confirmed TEXT NOT NULL, 
	audit_due_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, duplicate_reason TEXT, silent BOOLEAN DEFAULT 0 NOT NULL, erased_drivers TEXT, unbound_claims TEXT, last_sighting DATETIME, report_sent_at DOUBLE, contested BOOLEAN DEFAULT 0 NOT NULL, awaited_since DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','39688d5d-f4a1-4689-b503-eaef16cc88d7','released-host',NULL,'2.0.0','1.2',60,'2027-01-02 09:14:18.000000','2027-01-02 09:14:18.000000',NULL,NULL,0,8,'926598e582c9f9fc5ecc4ec0ebe8ff4d3bb2e83e7445e36659f23804971a9280','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "mdev", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nic", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nvme", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "2:c50002f5bbc771ed", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "4:ac8746b1e8bcba13", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e", "39688d5d-f4a1-4689-b503-eaef16cc88d7": "1:new"}','2027-01-02 14:22:15.806736','2027-01-02 09:14:14.000000','2027-01-02 09:14:18.000000',NULL,0,'[]',NULL,NULL,1.79888125879809927937e+09,0,NULL);
CREATE TABLE imported (
	id INTEGER NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_imported0kind_uuid UNIQUE (kind, uuid)
);
CREATE TABLE nonces (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	value VARCHAR(32) NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_nonces0value UNIQUE (value)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	event_type VARCHAR(64) NOT NULL, 
	payload TEXT NOT NULL, 
	taken_until DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE retention (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kept_since DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "retention" VALUES(1,'2027-01-02 09:14:14.000000',NULL,'2025-11-28 00:00:00.000000');
CREATE TABLE secrets (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	name VARCHAR(64) NOT NULL, 
	value VARCHAR(255) NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_secrets0name UNIQUE (name)
);
CREATE INDEX ix_hosts_machine_id ON hosts (machine_id);
CREATE INDEX ix_devices_group_uuid ON devices (group_uuid);
CREATE INDEX ix_devices_programming_since ON devices (programming_since);
CREATE INDEX ix_devices_withhold_due ON devices (withhold_due);
CREATE INDEX ix_events_created_at ON events (created_at);
CREATE INDEX ix_events_device_uuid ON events (device_uuid);
CREATE INDEX ix_events_serial ON events (serial);
CREATE INDEX ix_events_instance_uuid ON events (instance_uuid);
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_attachments_pending ON attachments (pending);
CREATE INDEX ix_attachments_instance_uuid ON attachments (instance_uuid);
CREATE INDEX ix_attachments_device_uuid ON attachments (device_uuid);
CREATE INDEX ix_attachments_serial ON attachments (serial);
CREATE INDEX ix_attachments_ended_at ON attachments (ended_at);
CREATE INDEX ix_attachments_card_left ON attachments (card_left);
CREATE INDEX ix_charges_attachment_uuid ON charges (attachment_uuid);
CREATE INDEX ix_charges_ended_at ON charges (ended_at);
CREATE INDEX ix_accelerator_requests_delete_due ON accelerator_requests (delete_due);
CREATE INDEX ix_nonces_expires_at ON nonces (expires_at);
COMMIT;
